#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analysis/fit/cases.h"

namespace ringside {

// A diagnosis has about two seconds. Its work is counted and not timed, so that the same input gives the same output.

/// At how many sizes the job can be simulated under every fault; 0 if it is too large. The job has its largest size.
std::size_t affordable_sizes(const MachineSpec& spec, const Machine& machine, const FitCase& job);

/// The algorithms that the job may be able to use, but for those that send too many messages.
std::vector<std::string> affordable_algorithms(const Machine& machine, const FitCase& job);

}  // namespace ringside
