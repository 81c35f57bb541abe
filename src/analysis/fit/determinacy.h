#pragma once

#include <vector>

#include "analysis/fit/fit.h"
#include "analysis/fit/model.h"

namespace ringside {

/// Says of each constant whether the data determines it and, if not, which further measurement would. The constants
/// arrive with their values; stepped ones keep the status that they have.
void judge_constants(const MachineSpec& spec, const FitCases& cases, const Solution& solution,
                     std::vector<FittedConstant>& constants);

/// One finding for each group of undetermined constants, and for each at a bound.
std::vector<Finding> constant_findings(const std::vector<FittedConstant>& constants);

}  // namespace ringside
