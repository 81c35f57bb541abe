#pragma once

#include <vector>

#include "libraries/nccl/search.h"

namespace ringside {

/// The rates in GB/s at which NCCL tries to lay routes, from the highest down.
std::vector<double> ladder_of(const NcclLibrary& library, bool across_nodes);
/// The highest that is at most `gbs`, or else the lowest.
double rung_at_most(const std::vector<double>& ladder, double gbs);
int max_ring_routes(const NcclLibrary& library);

/// One channel can't fill a fast route, so NCCL lays it twice at half the rate.
void double_fast_routes(RouteGraph& graph, const NcclLibrary& library);

/// Each head's part crosses every GPU's link to the switch, and its own link twice.
RouteGraph nvls_graph(const NcclLibrary& library, int heads, double switch_gbs, double nic_gbs);

}  // namespace ringside
