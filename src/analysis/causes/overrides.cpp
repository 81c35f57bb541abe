// Settings in the environment, any of which may be left over from another machine.
#include <algorithm>

#include "analysis/causes/cause.h"

namespace ringside {
namespace {

void list_overrides(const Subject& subject, Findings& findings) {
  const FactList settings = facts_about(subject.run.facts, Topic::environment);
  if (settings.empty() || (subject.run.status == RunStatus::ok && !subject.slow())) return;
  std::vector<std::string> words;
  for (const Fact* setting : settings) {
    std::string typed = as_typed(*setting);
    if (std::find(words.begin(), words.end(), typed) == words.end()) words.push_back(std::move(typed));
  }
  findings.push_back({Code::overrides, Severity::info, text("The environment sets {}.", listed(words, 12)),
                      "Remove those that this site doesn't need, one at a time.", places_of(settings)});
}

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

void compare_overrides(const Sides& sides, Findings& found) {
  std::vector<std::string> changes;
  std::vector<Place> places;
  for (const std::string& variable : subjects_of(sides, Topic::environment)) {
    const Difference value(sides, Topic::environment, variable);
    if (is_bookkeeping(variable)) continue;
    if (value.shown()) {
      changes.push_back(text("{} went {}", variable, value.words()));
    } else if (value.before.empty() && would_show(sides.base.run, variable)) {
      changes.push_back(text("only the new side shows {}={}", variable, value.after.front()->value));
    } else if (value.after.empty() && would_show(sides.changed.run, variable)) {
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

}  // namespace

extern const Cause overrides_cause = {list_overrides, compare_overrides};

}  // namespace ringside
