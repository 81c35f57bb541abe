#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analysis/plan/outcome.h"

namespace ringside {

/// What `check` says of one case.
struct CheckedCase {
  const Case* planned = nullptr;
  Logs logs;  // of its notes, only those that no run has taken
  std::vector<Judgement> runs;
  std::optional<double> threshold_gbs;

  /// The run that its threshold is for; null if it has none.
  const Judgement* main_run() const;
  /// `proven` says that something outside its own logs stands in for a prediction.
  Verdict verdict(bool proven = false) const;
  /// Drops those of its runs' findings that don't count in this plan.
  void excuse(const std::function<bool(const Finding&)>& excused);
};

struct CheckedCases {
  std::optional<MachineSpec> machine;
  std::vector<CheckedCase> cases;  // as in the manifest, less those that --where leaves out
  Findings joint;                  // what several runs show together
  Findings notes;                  // on the folder
};

/// Checks each case against its threshold or the prediction, with the variables of its plan allowed for.
CheckedCases check_cases(const Manifest& manifest, const PlanOverrides& overrides);

/// Those of all the cases, merged.
Findings findings_of_cases(const std::vector<CheckedCase>& cases);

}  // namespace ringside
