#pragma once

#include <cstdint>
#include <vector>

#include "engine/flow.h"
#include "hardware/machine.h"
#include "libraries/plan.h"

namespace ringside {

struct ExactOptions {
  double tolerance = exact_tolerance;
  CostModel* cost_model = nullptr;  // by default the MPI model, from the machine's Messaging
};

struct Outcome {
  double seconds = 0;  // until the last member is done
  std::uint64_t messages = 0;
  std::vector<LinkUse> links;  // indexed by LinkId
  // Of the member that finishes last, on its last lane.
  std::int64_t steps = 0;
  double overhead_seconds = 0;
  double add_seconds = 0;
};

/// Runs all plans at once from time zero, message by message. The machine's Messaging sets the rules and the
/// overheads of sending and receiving. Throws std::logic_error if a schedule deadlocks.
Outcome simulate_exact(const Machine& machine, const std::vector<CollectivePlan>& plans,
                       const ExactOptions& options = {});

}  // namespace ringside
