#pragma once

#include <string>
#include <vector>

#include "analysis/faults/trial.h"

namespace ringside {

/// Of a few other runs on the same nodes, the one that tells most of these faults apart, with the time that each
/// predicts. Empty if they all predict much the same.
std::string separating_run(const FaultScene& scene, const std::vector<FaultTrial>& tied);

}  // namespace ringside
