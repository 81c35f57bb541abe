#pragma once

#include <vector>

#include "analysis/hangs/wait_graph.h"

namespace ringside {

/// A call in a rank's dump.
struct CallOfRank {
  int rank = 0;
  int index = 0;
};

/// Of ranks whose calls don't fit together, the few that left the pattern of their own earlier steps and of other
/// ranks, at or shortly before the given calls. None if the dumps don't tell.
std::vector<int> ranks_that_left_the_pattern(const WaitGraph& graph, const std::vector<CallOfRank>& suspects);

}  // namespace ringside
