#pragma once

#include "execute/replay/replay.h"
#include "records/gantt.h"
#include "workload/graphs/graph_trace.h"
#include "workload/step/gpu_rates.h"

namespace ringside {

/// `hosts` has one for each rank. Computing without a recorded time runs at the peak rates of the machine's GPU, or at
/// its processor's. If there is a `chart`, the operations are drawn into it.
ReplayResult replay_graph(GraphTrace trace, const Machine& machine, std::vector<EndpointId> hosts,
                          const LibrarySettings& settings, const GpuChoice& gpu, Gantt* chart = nullptr);

}  // namespace ringside
