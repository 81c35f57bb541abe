#pragma once

#include <map>
#include <vector>

#include "analysis/hangs/wait_graph.h"

namespace ringside {

/// A call in a rank's dump.
struct CallOfRank {
  int rank = 0;
  int index = 0;
};

/// Tells which of several ranks that disagree made the mistake, from the calls that every training step repeats.
class CallPatterns {
 public:
  explicit CallPatterns(const WaitGraph& graph) : graph_(graph) {}

  /// The few suspects that broke the pattern at or shortly before the given calls. None if the dumps don't tell.
  std::vector<int> deviating_ranks(const std::vector<CallOfRank>& suspects);

 private:
  const WaitGraph& graph_;
  std::map<std::size_t, std::vector<int>> examples_;  // a few ranks of each role; made on first use
};

}  // namespace ringside
