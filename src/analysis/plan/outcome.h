#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/check.h"
#include "analysis/compare.h"
#include "analysis/plan/retests.h"
#include "analysis/stages/outcome.h"
#include "records/manifest.h"

namespace ringside {

/// A case that hasn't run is `planned` in a dry run, and `invalid` otherwise.
struct CaseOutcome {
  Verdict verdict = Verdict::planned;
  std::optional<double> peak_busbw_gbs;
  std::optional<double> threshold_gbs;  // that it was held to
};

/// What came of a plan.
struct PlanOutcome {
  Check checked;                   // the verdict and findings of the whole, with its runs and a scan's matrices
  std::vector<CaseOutcome> cases;  // as in the manifest
  Comparisons compared;            // of an experiment
  stages::Outcome staged;          // of a plan in stages
};

/// What a command line puts in place of the manifest's values.
struct PlanOverrides {
  CheckOptions check;
  LogOptions logs;
  std::optional<double> same_within_percent;
  std::optional<double> unstable_cv_percent;
};

/// Of a dry run. `findings` are those about the plan itself.
PlanOutcome planned_outcome(const Manifest& manifest, Findings findings);
/// Reads the logs, and judges them as the plan's kind asks. `run`, `check` and `compare` all judge a run folder so.
PlanOutcome judge_plan(const Manifest& manifest, const PlanOverrides& overrides = {});

/// With the limits of the plan's key `compare`.
CompareOptions compare_options_of(const Manifest& manifest, const PlanOverrides& overrides, const MachineSpec* machine);

/// What a scan should run next, as indexes into the manifest's hosts.
std::vector<NodePair> scan_retests(const Manifest& manifest);
/// A case's hosts as indexes into those that `file` lists.
std::vector<std::size_t> host_numbers(const Case& one, const std::vector<PlanHost>& hosts, const std::string& file);

}  // namespace ringside
