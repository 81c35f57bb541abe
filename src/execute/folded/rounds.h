#pragma once

#include <functional>
#include <vector>

#include "execute/folded/folded_rounds.h"
#include "execute/folded/period.h"

namespace ringside {

struct FoldedOutcome {
  Outcome outcome;
  bool in_step = false;  // the messages of each round did begin together, or nearly
};

/// Runs the plans round by round. The messages of a round share the links as though they all began together, and each
/// member keeps its own clock. With `measures_sweeps`, an exact run corrects a sweep in which the members drift apart,
/// which takes up to a second.
FoldedOutcome simulate_folded(const Machine& machine, const std::vector<CollectivePlan>& plans,
                              const FoldedRounds& folded, const Periods& periods, bool measures_sweeps,
                              const std::function<void(double)>& on_progress = {});

/// The time if no message slowed another, or that which the busiest link needs for its bytes. No drift gets below it.
double folded_min_seconds(const Machine& machine, const std::vector<CollectivePlan>& plans, const FoldedRounds& folded);

}  // namespace ringside
