#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/finding.h"
#include "hardware/spec.h"
#include "records/case.h"

namespace ringside {

/// The peak bus bandwidth of a case at these sizes, with its variables and at most `nics` per node.
/// Throws an InputError if the model can't allow for the variables.
double predicted_peak_gbs(const MachineSpec& machine, const Case& one, Benchmark benchmark, std::optional<int> nics,
                          const std::vector<std::uint64_t>& total_bytes);
/// Whether the case can't reach this bus bandwidth with so few NICs.
bool needs_more_nics(const MachineSpec& machine, const Case& one, int nics, double busbw_gbs);

/// Gives each threshold that is a share its bandwidth, and reports those above the ceiling of every algorithm.
/// Throws an InputError for a share that can't be predicted.
std::vector<Finding> settle_thresholds(std::vector<Case>& cases, const Plan& plan,
                                       const std::optional<MachineSpec>& machine);

}  // namespace ringside
