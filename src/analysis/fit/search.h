#pragma once

#include <functional>
#include <vector>

#include "analysis/fit/model.h"

namespace ringside {

struct Search {
  Solution solution;
  std::vector<bool> has_effect;  // for each stepped parameter: whether any time changed with it
};

/// The constants that fit the cases best. `progress` may be empty.
Search search_constants(const MachineSpec& spec, const std::vector<FitParameter>& parameters, const FitCases& cases,
                        const Estimates& estimates, const std::function<void(double fraction_done)>& progress);

/// A few more steps from a solution, for slightly different cases.
Solution refine_constants(const MachineSpec& spec, const std::vector<FitParameter>& parameters, const FitCases& cases,
                          const Estimates& estimates, const Numbers& unknowns, const OnProgress& progress);

}  // namespace ringside
