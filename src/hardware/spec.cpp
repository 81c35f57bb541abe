#include "hardware/spec.h"

#include <algorithm>
#include <initializer_list>

#include "core/text.h"
#include "hardware/keys.h"
#include "hardware/parts.h"

namespace ringside {
namespace {

std::vector<std::string> paths_ending_in(const std::vector<std::string>& paths, const std::string& key) {
  std::vector<std::string> found;
  for (const std::string& path : paths) {
    if (path.ends_with("." + key)) found.push_back(path);
  }
  return found;
}

/// So that `nics` and `nic_bandwidth` work on a file that has no constants of those names.
std::string nic_path(const MachineSpec& spec, const std::string& key) {
  const std::vector<std::string> levels = spec.level_names();
  if (levels.empty() || (key != "nics" && key != "nic_bandwidth" && key != "nic_latency")) return "";
  const auto with_nics = std::find_if(levels.begin(), levels.end(), [&](const std::string& level) {
    return spec.find(text("levels.{}.nics", level)) != nullptr;
  });
  if (with_nics == levels.end() && levels.back() == "node") return "";
  const auto above_node = std::find(levels.begin(), levels.end(), "node");
  const auto level = with_nics != levels.end()    ? with_nics
                     : above_node != levels.end() ? above_node + 1
                                                  : levels.begin();
  return text("levels.{}.{}", *level, key == "nics" ? key : key.substr(key.find('_') + 1));
}

/// The nearest spelling would be a variable with another meaning.
[[noreturn]] void refuse_nccl_variable(std::string_view variable) {
  const char* instead = "docs/gpu.md lists those that are";
  if (variable == "NCCL_IB_HCA") instead = "--set nics=N gives the number of NICs that it leaves";
  if (variable == "NCCL_IB_DISABLE" || variable == "NCCL_NET")
    instead = "--set stack=sockets, or another stack, does that";
  throw InputError(text("the variable {} is not modelled on this machine; {}", in_quotes(variable), instead));
}

}  // namespace

const Setting* MachineSpec::find(std::string_view path) const {
  const auto found = std::find_if(settings.begin(), settings.end(), [&](const auto& one) { return one.path == path; });
  return found == settings.end() ? nullptr : &*found;
}

Setting* MachineSpec::find(std::string_view path) {
  const auto found = std::find_if(settings.begin(), settings.end(), [&](const auto& one) { return one.path == path; });
  return found == settings.end() ? nullptr : &*found;
}

const Setting* MachineSpec::resolve(std::string_view path) const {
  const Setting* setting = find(path);
  if (setting == nullptr) return nullptr;
  const Setting* constant = find("constants." + lower(setting->value));
  return constant != nullptr ? constant : setting;
}

std::vector<std::string> MachineSpec::level_names() const {
  std::vector<std::string> names;
  for (const Setting& setting : settings) {
    if (!setting.path.starts_with("levels.")) continue;
    const std::string_view name = split(setting.path, '.')[1];
    if (std::find(names.begin(), names.end(), name) == names.end()) names.emplace_back(name);
  }
  return names;
}

std::string path_of(const MachineSpec& spec, std::string_view key) {
  std::string name = lower(trim(key));
  // A level's name may have hyphens; a key has underscores.
  std::replace(name.begin() + static_cast<std::ptrdiff_t>(name.rfind('.') + 1), name.end(), '-', '_');
  if (name.ends_with("qps_per_connection") && spec.find("constants." + name) == nullptr) name = "queue_pairs";
  // NCCL's own variables stand for the keys of their names.
  if (name.starts_with("nccl_") && spec.find("constants." + name) == nullptr) name[4] = '.';
  if (spec.find("constants." + name) != nullptr) return "constants." + name;
  const std::vector<std::string> possible = possible_paths(spec);
  if (spec.find(name) != nullptr || std::find(possible.begin(), possible.end(), name) != possible.end()) return name;
  if (std::string path = nic_path(spec, name); !path.empty()) return path;

  std::vector<std::string> present;
  present.reserve(spec.settings.size());
  for (const Setting& setting : spec.settings) present.push_back(setting.path);
  std::vector<std::string> found = paths_ending_in(present, name);
  // That one level has switches that add says nothing of which level is meant.
  if (found.empty() || name == "reduction") found = paths_ending_in(possible, name);
  // Without a level's name, these mean the outermost level.
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  const bool of_fabric =
      is_among({"oversubscription", "routing", "seed", "topology"}) ||
      (is_among({"radix", "downlink_share", "queue_pairs", "nodes_per_leaf", "leaves_per_pod", "pod_oversubscription",
                 "nodes_per_router", "routers_per_group", "trunk_bandwidth", "global_latency"}) &&
       paths_ending_in(present, name).empty());
  if (of_fabric && !spec.level_names().empty()) return text("levels.{}.{}", spec.level_names().back(), name);
  if (found.size() == 1) return found[0];
  if (!found.empty()) throw InputError(text("{} is ambiguous; expected one of: {}", in_quotes(key), join(found, ", ")));

  if (trim(key).starts_with("NCCL_")) refuse_nccl_variable(trim(key));
  std::vector<std::string> known;
  known.reserve(present.size() + 3 * possible.size());
  for (const std::string& path : present) known.push_back(path.starts_with("constants.") ? path.substr(10) : path);
  for (const std::string& path : possible) {
    known.insert(known.end(), {path, path.substr(path.find('.') + 1), path.substr(path.rfind('.') + 1)});
  }
  const std::string hint = suggestion(name, known);
  throw InputError(text("the machine has no value {}; {}", in_quotes(key),
                        hint.ends_with('?') ? hint : text("'ringside machines {}' lists them", spec.file)));
}

void apply(MachineSpec& spec, const Override& change) {
  const std::string path = path_of(spec, change.key);
  Setting* setting = spec.find(path);
  if (setting == nullptr) setting = &spec.settings.emplace_back(Setting{.path = path});
  const bool adds = path.starts_with("faults.") && !setting->value.empty();
  setting->value = adds ? text("{}, {}", setting->value, change.value) : std::string(trim(change.value));
  setting->place = {spec.file};
  setting->source = "set on the command line";
  setting->datasheet.clear();
  setting->part_value.clear();
  setting->overridden = true;
  if (names_part(path)) exchange_part(spec, path);
}

}  // namespace ringside
