#include "analysis/compare/setup_layers.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/code.h"
#include "core/text.h"
#include "formats/plans/mpi_transports.h"

namespace ringside {
namespace {

struct StatedValue {
  Topic topic;
  Code code;
  const char* noun;
  const char* next_step;
};

constexpr const char* try_old_version = "Run the base's version on the new side, with nothing else changed.";
constexpr auto stated_values = std::to_array<StatedValue>({
    {Topic::library_version, Code::version_changed, "The library's version", try_old_version},
    {Topic::driver_version, Code::version_changed, "The CUDA driver's version", try_old_version},
    {Topic::tool_version, Code::version_changed, "The benchmark's version", try_old_version},
    {Topic::plugin, Code::plugin_changed, "The network plugin", try_old_version},
    {Topic::provider, Code::plugin_changed, "The libfabric provider", "Compare FI_PROVIDER and the output of fi_info."},
    {Topic::gpu, Code::gpu_changed, "The GPU", "Use 'ringside check' to judge each side against its own hardware."},
    {Topic::affinity, Code::affinity_changed, "The CPU affinity",
     "Compare the launcher's binding options and CPU sets."},
});

/// Addresses, ranks and counters make each printing of one warning different.
std::string without_numbers(const std::string& words) {
  std::string rest;
  for (const std::string_view word : split_blanks(words)) {
    if (std::none_of(word.begin(), word.end(), is_digit)) rest.append(word).append(" ");
  }
  return rest;
}

void compare_stated_values(const Sides& sides, Findings& found) {
  for (const StatedValue& stated : stated_values) {
    const Difference value(sides, stated.topic);
    if (!value.shown()) continue;
    found.push_back({stated.code, Severity::warning, text("{} went {}.", stated.noun, value.words()), stated.next_step,
                     value.places()});
  }
}

void compare_settings(const Sides& sides, Findings& found) {
  std::vector<std::string> changes;
  std::vector<Place> places;
  for (const std::string& name : subjects_of(sides, Topic::setting)) {
    const Difference value(sides, Topic::setting, name);
    if (!affects_times(name) || !value.shown()) continue;
    changes.push_back(text("{} {}", name, value.words()));
    if (places.empty()) places = value.places();
  }
  const Run& base = sides.base.run;
  const Run& changed = sides.changed.run;
  const auto is_benchmark = [](const Run& run) { return run.source == Source::measured && run.tool != "csv"; };
  if (is_benchmark(base) && is_benchmark(changed) && base.tool != changed.tool)
    changes.push_back(text("the tool from {} to {}", base.tool, changed.tool));
  if (changes.empty()) return;
  found.push_back({Code::settings_changed, Severity::warning,
                   text("The benchmark was run differently: {}.", some_of(changes, "; ")),
                   "Run the same command on both sides.", places});
}

void compare_labels(const Sides& sides, Findings& found) {
  std::vector<std::string> changes;
  for (const auto& [key, value] : sides.changed.run.labels) {
    const auto before = sides.base.run.labels.find(key);
    if (before != sides.base.run.labels.end() && before->second != value)
      changes.push_back(text("{} went from {} to {}", key, in_quotes(before->second), in_quotes(value)));
  }
  if (changes.empty()) return;
  found.push_back({Code::label_changed,
                   Severity::info,
                   text("The runs' labels differ: {}.", some_of(changes, "; ")),
                   "",
                   {sides.changed.run.place, sides.base.run.place}});
}

void compare_warnings(const Sides& sides, Findings& found) {
  const Difference warnings(sides, Topic::warning);
  std::set<std::string> known;
  for (const Fact* fact : warnings.before) known.insert(without_numbers(fact->value));
  std::vector<std::string> fresh;
  std::vector<Place> places;
  for (const Fact* fact : warnings.after) {
    if (!known.insert(without_numbers(fact->value)).second) continue;
    fresh.push_back(fact->value);
    places.push_back(fact->place);
  }
  if (fresh.empty()) return;
  found.push_back({Code::new_warning, Severity::info,
                   text("Only the new side warns: \"{}\"{}.", fresh.front(),
                        fresh.size() > 1 ? text(" and {} more", fresh.size() - 1) : ""),
                   "'ringside check' on that log says which warnings matter.", places});
}

void compare_transports(const Sides& sides, Findings& found) {
  const auto explained = {Code::socket_fallback, Code::p2p_off, Code::mnnvl_off};
  if (std::any_of(explained.begin(), explained.end(), [&](Code code) { return find_code(found, code); })) return;
  const Difference transports(sides, Topic::transport);
  const Difference networks(sides, Topic::network);
  if (!transports.shown() && !(networks.shown() && sides.use_network())) return;
  const Difference& changed = transports.shown() ? transports : networks;
  found.push_back({Code::transport_changed, Severity::warning, text("Transports went {}.", changed.words()),
                   "Look for the reason in the lines before the first connection.", changed.places()});
}

void compare_mpi_transports(const Sides& sides, Findings& found) {
  const Difference transports(sides, Topic::note, mpi_transport_note);
  if (!transports.shown()) return;
  const auto has_tcp = [](const FactList& facts) {
    return std::any_of(facts.begin(), facts.end(), [](const Fact* fact) { return fact->value == "TCP"; });
  };
  const bool to_tcp = has_tcp(transports.after) && !has_tcp(transports.before);
  found.push_back({Code::transport_changed, Severity::warning,
                   text("MPI's transport went {}.{}", transports.words(),
                        to_tcp ? " Every message now passes through the kernel's network stack." : ""),
                   "Compare Open MPI's pml and btl parameters, in the environment and in mca-params.conf.",
                   transports.places()});
}

}  // namespace

void compare_setups(const Sides& sides, Findings& found) {
  for (const auto rule : {compare_transports, compare_mpi_transports, compare_stated_values, compare_settings,
                          compare_labels, compare_warnings})
    rule(sides, found);
}

}  // namespace ringside
