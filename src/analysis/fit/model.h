#pragma once

#include <string>
#include <vector>

#include "analysis/fit/cases.h"
#include "analysis/fit/estimates.h"
#include "analysis/fit/least_squares.h"
#include "analysis/fit/parameters.h"
#include "core/progress.h"

namespace ringside {

/// The simulator as a function of the logarithms of the parameters, over all points of some cases.
class FitModel {
 public:
  FitModel(const MachineSpec& spec, const std::vector<FitParameter>& parameters, const FitCases& cases,
           const Estimates* estimates = nullptr)
      : spec_(spec), parameters_(parameters), cases_(cases), estimates_(estimates) {}

  /// The logarithm of predicted over measured time.
  Numbers residuals(const Numbers& unknowns);
  /// Of the last residuals, with each point keeping its algorithm. Those of stepped parameters are zero.
  Sensitivities sensitivities(const Numbers& unknowns) const;

 private:
  const MachineSpec& spec_;
  const std::vector<FitParameter>& parameters_;
  const FitCases& cases_;
  const Estimates* estimates_;          // that stand in for the simulator, if any
  std::vector<std::vector<Row>> rows_;  // of the last residuals, case by case
};

/// The rows of each case, on all cores.
std::vector<std::vector<Row>> simulate_cases(const MachineSpec& spec, const FitCases& cases,
                                             const OnProgress& on_progress = {}, const Estimates* estimates = nullptr);

}  // namespace ringside
