#pragma once

#include <optional>
#include <vector>

#include "simulate/exact.h"

namespace ringside {

struct FoldedOutcome {
  Outcome outcome;
  /// How far apart the messages of a round started, summed over the rounds. The time may be off by about as much.
  double drift_seconds = 0;
};

/// Runs MPI schedules round by round, where what is sent at a step number is received at the same number. The messages
/// of a round share the links as though they all began together, and each member keeps its own clock. A repeated round
/// is solved once, and on a regular machine a long sweep over distances is sampled. Gives nothing if that would still
/// take more than `most_messages` of work.
std::optional<FoldedOutcome> simulate_folded(const Machine& machine, const std::vector<Job>& jobs, double most_messages);

}  // namespace ringside
