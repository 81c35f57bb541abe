#pragma once

#include <cstdint>
#include <vector>

#include "execute/folded/message_graph.h"

namespace ringside {

/// The steps of some plans from one number until before another, with like members folded.
struct GraphStage {
  std::int64_t first = 0;
  std::int64_t end = 0;
  MessageGraph graph;
};

/// Cuts the plans into their rings and what comes before or after them. None unless that leaves few messages to follow.
std::vector<GraphStage> read_stages(const Machine& machine, const std::vector<CollectivePlan>& plans);

Outcome run_stages(const Machine& machine, const std::vector<GraphStage>& stages,
                   const std::vector<CollectivePlan>& plans);

}  // namespace ringside
