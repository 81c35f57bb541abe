#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/flow.h"
#include "hardware/machine.h"
#include "libraries/plan.h"

namespace ringside {

struct Outcome {
  double seconds = 0;  // until the last member is done
  std::uint64_t messages = 0;
  std::vector<LinkUse> links;  // indexed by LinkId
  // Of the member that finishes last, on its last lane.
  std::int64_t steps = 0;
  double overhead_seconds = 0;
  double add_seconds = 0;
};

/// About a minute of simulation. A prediction with more messages is folded, or refused.
constexpr double max_exact_messages = 4e7;

/// Runs the plans' schedules at once from time zero, message by message, with MPI's costs where a plan has none. Throws
/// std::logic_error if a schedule deadlocks.
Outcome simulate_exact(const Machine& machine, const std::vector<CollectivePlan>& plans,
                       double tolerance = exact_tolerance,
                       const std::function<void(std::uint64_t messages)>& on_progress = {});

}  // namespace ringside
