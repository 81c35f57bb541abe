#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "analysis/check/expectation.h"
#include "analysis/plan/checked_cases.h"
#include "analysis/stages/trial.h"

namespace ringside::stages {

/// The cases of a run folder, as the results of the stages' trials. The manifest may gain cases meanwhile.
class CaseBook {
 public:
  CaseBook(const Manifest& manifest, const PlanOverrides& overrides);

  /// The number of the next case that is this trial, since a retest may repeat one. Each is given once.
  std::optional<std::size_t> take(const Trial& trial);
  /// What `check` says of it. The result points into the manifest's cases.
  CheckedCase check(std::size_t number);
  /// Nothing for a case that has yet to run.
  std::optional<Sample> sample_of(const CheckedCase& checked, std::size_t number) const;
  /// What a burn-in had measured when it was interrupted, since its last launch that ended in any other way.
  std::vector<Row> rows_before_interruption(const Case& one) const;

  Findings notes;  // on the folder
  std::optional<MachineSpec> machine;

 private:
  using Key = std::tuple<StageKind, Collective, std::vector<std::string>, Gpus, bool>;

  bool spans_leaves(const Case& one) const;
  CheckOptions options_for(const Case& one) const;
  void learn_network(const Run& run);
  void allow_for_unknown_fabric(CheckedCase& checked) const;

  const Manifest& manifest_;
  const PlanOverrides& overrides_;
  CaseReader reader_;
  SimulatedJobs jobs_;
  std::map<Key, std::deque<std::size_t>> untaken_;
  std::map<std::string, std::size_t> leaf_by_name_;
  std::vector<Override> guess_settings_;
  bool fabric_known_ = false;                  // whether it blocks
  std::vector<Override> places_;               // what tells a machine the leaves
  std::optional<MachineSpec> placed_machine_;  // the machine with that
  std::vector<Fact> ports_;                    // as ibstat listed them on the best node that was asked
  std::vector<Fact> network_;                  // what NCCL said in the launch with the most NICs
  int most_nics_ = 0;
};

}  // namespace ringside::stages
