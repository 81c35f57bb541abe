#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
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

/// The given one, or else the manifest's. One that has no copy of its machine's file may outlive that file.
std::optional<MachineSpec> machine_to_judge_by(const Manifest& manifest, const CheckOptions& options, Findings& notes);
/// What is left for `check` of a command line's options, once a CaseReader has applied the threshold.
CheckOptions case_options(CheckOptions options, const std::optional<MachineSpec>& machine);

/// Reads a case's log, and notes in its runs the threshold and the variables that `check` is to allow for.
class CaseReader {
 public:
  CaseReader(const Manifest& manifest, const PlanOverrides& overrides, const MachineSpec* machine)
      : manifest_(manifest), overrides_(overrides), machine_(machine) {}

  CheckedCase read(const Case& one);

 private:
  std::optional<int> nics_of(const Case& one, const Run& run) const;
  void settle_threshold(CheckedCase& checked, Run& main, std::optional<int> nics);

  const Manifest& manifest_;
  const PlanOverrides& overrides_;
  const MachineSpec* machine_;
  std::map<std::tuple<std::string, Collective, Environment, std::optional<int>, std::uint64_t>, double> peaks_;
};

/// Once its runs are judged: removes those notes again, and the findings about what the plan asked for.
void finish_checking(CheckedCase& one);

/// Checks each case against its threshold or the prediction, with the variables of its plan allowed for.
CheckedCases check_cases(const Manifest& manifest, const PlanOverrides& overrides);

/// Those of all the cases, merged.
Findings findings_of_cases(const std::vector<CheckedCase>& cases);

}  // namespace ringside
