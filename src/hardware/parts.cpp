#include "hardware/parts.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "hardware/keys.h"

namespace ringside {
namespace {

// A part may name those after it: a GPU its usual board, and a NIC its stack.
constexpr auto part_paths = std::to_array<std::string_view>({"gpu", "board", "nic", "nccl.generation", "stack"});

/// Null if the machine names none. Only a machine with a `gpu` takes the costs of its generation.
const Part* part_at(const MachineSpec& spec, std::string_view path) {
  const Setting* name = spec.find(path);
  if (name == nullptr || spec.catalogue == nullptr || (path == "nccl.generation" && spec.find("gpu") == nullptr))
    return nullptr;
  const std::vector<Part>& parts = spec.catalogue().parts.find(path)->second;
  std::vector<std::string> names;
  for (const Part& part : parts) {
    if (without_separators(part.name) == without_separators(name->value)) return &part;
    names.push_back(part.name);
  }
  throw InputError(name->place,
                   text("unknown {} {}; {}", path, in_quotes(name->value), suggestion(lower(name->value), names)));
}

void add_missing(MachineSpec& spec, const std::vector<Setting>& settings) {
  for (const Setting& setting : settings) {
    if (spec.find(setting.path) == nullptr) spec.settings.emplace_back(setting).part_value = setting.value;
  }
}

void divide_nvlink(MachineSpec& spec, double shares) {
  for (const char* path : {"constants.nvlink_bandwidth", "constants.xgmi_bandwidth"}) {
    Setting* rate = spec.find(path);
    if (rate == nullptr || !rate->is_inherited() || shares == 1) continue;
    rate->source = text("1/{:g} of {}: {}", shares, rate->value, rate->source);
    rate->value = rate->part_value =
        value_text(ValueKind::bandwidth, parse_value(ValueKind::bandwidth, rate->value) / shares, 6);
  }
}

/// The levels come in the board's order, whichever of them the file mentions first.
void order_levels(MachineSpec& spec, const Part& board) {
  const std::vector<std::string> levels = MachineSpec{.settings = board.settings}.level_names();
  const auto place = [&](const Setting& setting) -> std::ptrdiff_t {
    if (!setting.path.starts_with("levels.")) return setting.path.starts_with("nccl.") ? std::ssize(levels) + 2 : 0;
    return 1 + (std::find(levels.begin(), levels.end(), split(setting.path, '.')[1]) - levels.begin());
  };
  std::vector<std::pair<std::ptrdiff_t, Setting>> placed;
  placed.reserve(spec.settings.size());
  for (Setting& setting : spec.settings) {
    const std::ptrdiff_t at = place(setting);
    placed.emplace_back(at, std::move(setting));
  }
  std::stable_sort(placed.begin(), placed.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  for (std::size_t at = 0; at < placed.size(); ++at) spec.settings[at] = std::move(placed[at].second);
}

}  // namespace

bool names_part(std::string_view path) {
  return std::find(part_paths.begin(), part_paths.end(), path) != part_paths.end();
}

void inherit_parts(MachineSpec& spec) {
  std::erase_if(spec.settings, [](const Setting& setting) { return setting.is_inherited(); });
  for (const std::string_view path : part_paths) {
    const Part* part = part_at(spec, path);
    if (part == nullptr) continue;
    const std::string generation = lower(Section(spec, "nccl").word("generation"));
    if (generation == "volta" || generation == "ampere") add_missing(spec, part->before_hopper);
    add_missing(spec, part->settings);
    if (path != "board") continue;
    divide_nvlink(spec, part->nvlink_shares);
    order_levels(spec, *part);
  }
  std::vector<std::string> unused;
  for (const Setting& setting : spec.settings) {
    if (!setting.is_inherited() || !setting.path.starts_with("constants.")) continue;
    const std::string_view name = std::string_view(setting.path).substr(setting.path.find('.') + 1);
    const auto uses = [&](const Setting& other) { return equal_ignoring_case(other.value, name); };
    if (std::none_of(spec.settings.begin(), spec.settings.end(), uses)) unused.push_back(setting.path);
  }
  std::erase_if(spec.settings,
                [&](const Setting& setting) { return std::count(unused.begin(), unused.end(), setting.path) > 0; });
}

void exchange_part(MachineSpec& spec, const std::string& path) {
  if (const Part* part = part_at(spec, path)) {
    std::erase_if(spec.settings, [&](const Setting& own) {
      const auto replaces = [&](const Setting& other) { return other.path == own.path; };
      // A machine keeps its board and its stack when it gets other GPUs or NICs.
      return !own.overridden && !names_part(own.path) &&
             std::any_of(part->settings.begin(), part->settings.end(), replaces);
    });
  }
  inherit_parts(spec);
}

}  // namespace ringside
