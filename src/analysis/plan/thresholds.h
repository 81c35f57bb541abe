#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/case.h"
#include "core/finding.h"
#include "machine/spec.h"

namespace ringside {

/// How many NICs per node a case's NCCL_IB_HCA names; unknown if it may use all.
std::optional<int> nics_of_case(const Case& one);
MachineSpec with_nics_at_most(MachineSpec machine, std::optional<int> nics);

/// Gives each threshold that is a share its bandwidth, and reports those above the ceiling of every algorithm.
/// Throws an InputError for a share without a machine or sizes.
std::vector<Finding> settle_thresholds(std::vector<Case>& cases, const Plan& plan,
                                       const std::optional<MachineSpec>& machine);

}  // namespace ringside
