#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/fit/cases.h"
#include "execute/predict/estimate.h"

namespace ringside {

/// Stands in for the simulator while a fit of large MPI jobs searches. Each point's time is its Estimate, times the
/// factor by which the simulator differed from that when it last ran.
class Estimates {
 public:
  Estimates() = default;
  /// Stays empty if the cases are simulated soon enough.
  Estimates(const MachineSpec& spec, const FitCases& cases);

  bool empty() const { return cases_.empty(); }
  /// Rows that have only their times. Nothing for a case that has no estimate.
  std::optional<std::vector<Row>> rows(const MachineSpec& spec, const FitCase& one) const;
  /// `simulated` has the rows of each case on this machine.
  void correct(const MachineSpec& spec, const FitCases& cases, const std::vector<std::vector<Row>>& simulated);

 private:
  struct Case {
    Estimate estimate;
    std::map<std::uint64_t, double> factors;  // by size
  };
  std::map<std::string, Case> cases_;  // by identity
};

}  // namespace ringside
