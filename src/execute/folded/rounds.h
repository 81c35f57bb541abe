#pragma once

#include <optional>
#include <vector>

#include "execute/folded/round_sampling.h"

namespace ringside {

struct FoldedOutcome {
  Outcome outcome;
  bool in_step = false;  // the messages of each round did begin together, or nearly
};

/// Runs MPI schedules round by round, where what is sent at a step number is received at the same number. The messages
/// of a round share the links as though they all began together, and each member keeps its own clock. A repeated round
/// is solved once, and on a regular machine a long sweep over distances is sampled. With `measures_sweeps`, the exact
/// driver corrects a sweep in which the members drift apart, which takes about a second. Gives nothing if the plans are
/// too large even so.
std::optional<FoldedOutcome> simulate_folded(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                             const RoundSampling& sampling, bool measures_sweeps);

}  // namespace ringside
