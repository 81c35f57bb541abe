#pragma once

#include <vector>

#include "analysis/hangs/pattern.h"

namespace ringside {

/// The first number at which the members of a group made different calls.
struct Mismatch {
  int group = 0;
  std::vector<std::vector<CallOfRank>> sides;  // those that agree with each other; the most first
};

/// Only in groups where that may have stopped the job: a rank stands in them, or their last calls differ.
std::vector<Mismatch> mismatches_in(const WaitGraph& graph);

}  // namespace ringside
