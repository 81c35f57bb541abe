// Changes in what was run, where, and with which software and environment.
#include <algorithm>
#include <array>
#include <set>

#include "analysis/compare/layers.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside::layers {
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

/// These steer logging, or differ from job to job.
bool is_bookkeeping(std::string_view variable) {
  return variable.starts_with("NCCL_DEBUG") || variable.ends_with("_DUMP_FILE") || variable == "NCCL_COMM_ID" ||
         variable == "NCCL_HOSTID";
}

/// Whether the run would have shown this variable, had it been set.
bool would_show(const Run& run, std::string_view variable) {
  if (variable.starts_with("NCCL_") || variable.starts_with("RCCL_")) return has_debug_lines(run);
  return run.tool == "ringside-bench" || !facts_about(run.facts, Topic::environment).empty();
}

/// Addresses, ranks and counters make each printing of one warning different.
std::string without_numbers(const std::string& words) {
  std::string rest;
  for (const std::string_view word : split_blanks(words)) {
    if (std::none_of(word.begin(), word.end(), is_digit)) rest.append(word).append(" ");
  }
  return rest;
}

std::set<std::string> hosts_on(const PairSide& side) {
  std::set<std::string> hosts;
  for (const Run* run : side.timed) hosts.insert(run->hosts.begin(), run->hosts.end());
  return hosts;
}

}  // namespace

bool affects_times(std::string_view setting) {
  return setting != "minBytes" && setting != "maxBytes" && setting != "step" && setting != "validation";
}

void compare_overrides(const RunPair& pair, Found& found) {
  std::vector<std::string> changes;
  std::vector<Place> places;
  for (const std::string& variable : subjects_of(pair, Topic::environment)) {
    const Difference value(pair, Topic::environment, variable);
    if (is_bookkeeping(variable)) continue;
    if (value.shown()) {
      changes.push_back(text("{} went {}", variable, value.words()));
    } else if (value.before.empty() && would_show(pair.base.run, variable)) {
      changes.push_back(text("only the new side shows {}={}", variable, value.after.front()->value));
    } else if (value.after.empty() && would_show(pair.changed.run, variable)) {
      changes.push_back(text("only the base shows {}={}", variable, value.before.front()->value));
    } else {
      continue;
    }
    places.push_back(value.places().front());
  }
  if (changes.empty()) return;
  found.push_back(
      {Code::override_changed, Severity::warning, text("The environment differs: {}.", some_of(changes, "; ")),
       "Rerun the new side with the base's environment, then put the differences back one at a time.", places});
}

void compare_stated_values(const RunPair& pair, Found& found) {
  for (const StatedValue& stated : stated_values) {
    const Difference value(pair, stated.topic);
    if (!value.shown()) continue;
    found.push_back({stated.code, Severity::warning, text("{} went {}.", stated.noun, value.words()), stated.next_step,
                     value.places()});
  }
}

void compare_settings(const RunPair& pair, Found& found) {
  std::vector<std::string> changes;
  std::vector<Place> places;
  for (const std::string& name : subjects_of(pair, Topic::setting)) {
    const Difference value(pair, Topic::setting, name);
    if (!affects_times(name) || !value.shown()) continue;
    changes.push_back(text("{} {}", name, value.words()));
    if (places.empty()) places = value.places();
  }
  const Run& base = pair.base.run;
  const Run& changed = pair.changed.run;
  const auto is_benchmark = [](const Run& run) { return run.source == Source::measured && run.tool != "csv"; };
  if (is_benchmark(base) && is_benchmark(changed) && base.tool != changed.tool)
    changes.push_back(text("the tool from {} to {}", base.tool, changed.tool));
  if (changes.empty()) return;
  found.push_back({Code::settings_changed, Severity::warning,
                   text("The benchmark was run differently: {}.", some_of(changes, "; ")),
                   "Run the same command on both sides.", places});
}

void compare_hosts(const RunPair& pair, Found& found) {
  const std::set<std::string> before = hosts_on(pair.base);
  std::vector<std::string> fresh;
  for (const std::string& host : hosts_on(pair.changed)) {
    if (!before.contains(host)) fresh.push_back(host);
  }
  if (before.empty() || fresh.empty()) return;
  found.push_back({Code::hosts_changed,
                   Severity::info,
                   text("Only the new side ran on {}.", some_of(fresh)),
                   "To rule out a slow node or path, run both sides on the same hosts.",
                   {pair.changed.run.place, pair.base.run.place}});
}

void compare_labels(const RunPair& pair, Found& found) {
  std::vector<std::string> changes;
  for (const auto& [key, value] : pair.changed.run.labels) {
    const auto before = pair.base.run.labels.find(key);
    if (before != pair.base.run.labels.end() && before->second != value)
      changes.push_back(text("{} went from {} to {}", key, in_quotes(before->second), in_quotes(value)));
  }
  if (changes.empty()) return;
  found.push_back({Code::label_changed,
                   Severity::info,
                   text("The runs' labels differ: {}.", some_of(changes, "; ")),
                   "",
                   {pair.changed.run.place, pair.base.run.place}});
}

void compare_warnings(const RunPair& pair, Found& found) {
  const Difference warnings(pair, Topic::warning);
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

}  // namespace ringside::layers
