#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "analysis/check.h"
#include "analysis/compare.h"
#include "core/manifest.h"
#include "machine/spec.h"

namespace ringside {

/// A case that hasn't run is `planned` in a dry run, and `invalid` otherwise.
struct CaseOutcome {
  Verdict verdict = Verdict::planned;
  std::optional<double> peak_busbw_gbs;
};

/// What came of a plan.
struct PlanOutcome {
  Verdict verdict = Verdict::planned;
  std::vector<Finding> findings;   // errors first
  std::vector<CaseOutcome> cases;  // as in the manifest
  Check checked;                   // its runs and a scan's matrices; the findings are above
  std::vector<Comparison> comparisons;
};

/// Of a dry run. `findings` are those about the plan itself.
PlanOutcome planned_outcome(const Manifest& manifest, std::vector<Finding> findings);
/// Reads the logs, and judges them as the plan's kind asks. `findings` are those known before.
PlanOutcome judge_plan(const Manifest& manifest, const Plan& plan, const std::optional<MachineSpec>& machine,
                       std::vector<Finding> findings);

/// The pairs of hosts that a scan should run next; a host paired with itself runs alone.
std::vector<std::pair<std::size_t, std::size_t>> scan_retests(const Manifest& manifest, const Plan& plan);
/// A case's hosts as indexes into the plan's.
std::vector<std::size_t> host_numbers(const Case& one, const Plan& plan);

/// With the limits of the plan's key `compare`.
CompareOptions compare_options_of(const Plan& plan, const MachineSpec* machine);

}  // namespace ringside
