#include "analysis/history/level.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "analysis/check/merge.h"
#include "analysis/check/rules.h"
#include "analysis/plan/outcome.h"
#include "core/code.h"
#include "core/text.h"
#include "formats/plans/manifest_file.h"

namespace ringside {
namespace {

/// A run folder has its own machine, thresholds and variables.
Check check_of_point(const TimePoint& point, const PlanOverrides& held_against) {
  if (point.paths.size() == 1 && is_run_folder(point.paths.front())) {
    const Manifest manifest = read_manifest(point.paths.front());
    // A variant may be meant to be slow.
    return manifest.kind == Plan::Kind::experiment ? Check{} : judge_plan(manifest, held_against).checked;
  }
  SimulatedJobs jobs;
  Findings notes;
  return {.runs = judge_each_run(point.logs, held_against.check, jobs, notes)};
}

/// Null unless the plateau is too low by more than healthy machines differ.
const Finding* shortfall_of_plateau(const Judgement& judged) {
  if (const Finding* missed = find_code(judged.findings, Code::below_threshold)) return missed;
  const Finding* below = find_code(judged.findings, Code::below_expected);
  const bool counts = below != nullptr && below->severity != Severity::info &&
                      find_code(judged.findings, Code::within_model_error) == nullptr;
  return counts ? below : nullptr;
}

Finding slow_from_start(const Finding& shortfall, const std::string& extent) {
  return {Code::always_slow, Severity::warning, text("No slowdown accounts for this{}: {}", extent, shortfall.message),
          "'ringside check' on the newest point says more. If the machine is a lesser one, give --machine or --set; to "
          "accept this speed, give --min-busbw.",
          shortfall.evidence};
}

/// One slow run among many may be an outlier, and has its peers to be held against.
Findings jobs_that_fall_short(const std::vector<Judgement>& runs) {
  std::map<std::string, std::vector<const Finding*>> by_job;
  for (const Judgement& judged : runs) {
    if (judged.verdict != Verdict::invalid) by_job[describe(judged.run)].push_back(shortfall_of_plateau(judged));
  }
  Findings findings;
  for (auto& [job, shortfalls] : by_job) {
    const std::size_t count = shortfalls.size();
    std::erase(shortfalls, nullptr);
    if (2 * shortfalls.size() <= count) continue;
    findings.push_back(slow_from_start(
        *shortfalls.front(), count > 1 ? text(", in {} of the newest {} runs", shortfalls.size(), count) : ""));
  }
  return findings;
}

}  // namespace

Findings level_of_newest_point(const History& history, const PlanOverrides& held_against) {
  const TimePoint& newest = history.points->back();
  if (newest.logs.runs.empty()) return {};
  const Check checked = check_of_point(newest, held_against);
  if (held_against.check.min_busbw_bytes_per_second) {
    Findings missed = merge_findings(checked.runs, {});
    std::erase_if(missed, [](const Finding& one) {
      return one.code != Code::below_threshold && one.code != Code::threshold_not_checked;
    });
    if (!missed.empty()) return missed;
  }
  Findings findings = jobs_that_fall_short(checked.runs);
  // A plan also knows of parts that were left out of its larger jobs, and of NICs that all nodes lack.
  for (const Finding& one : checked.findings) {
    const bool counts =
        one.code == Code::missing_hardware || (one.severity == Severity::error && role_of(one.code) == Role::shortfall);
    if (counts && findings.empty()) findings.push_back(slow_from_start(one, " in the newest run of the plan"));
  }
  if (findings.empty() && find_code(history.findings, Code::missing_hardware) == nullptr)
    find_hosts_short_of_gpus(checked.runs, findings);
  const auto was_held = [](const Judgement& judged) {
    return find_code(judged.findings, Code::not_predicted) == nullptr ||
           find_code(judged.findings, Code::meets_threshold) != nullptr;
  };
  if (findings.empty() && !checked.runs.empty() && std::none_of(checked.runs.begin(), checked.runs.end(), was_held)) {
    findings.push_back({Code::not_predicted, Severity::info,
                        "The newest point has no prediction, so nothing shows that it was ever fast enough.",
                        "Give --machine or --min-busbw."});
  }
  return findings;
}

}  // namespace ringside
