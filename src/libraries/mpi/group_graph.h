#pragma once

#include <vector>

#include "hardware/machine.h"
#include "schedules/synthesis/synthesiser.h"

namespace ringside {

/// The neighbours of each member of a group, whose hosts are in ascending order.
GroupGraph group_graph(const Machine& machine, const std::vector<EndpointId>& sorted);

}  // namespace ringside
