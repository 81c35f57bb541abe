#pragma once

#include <vector>

#include "libraries/cost_model.h"
#include "schedules/schedule.h"

namespace ringside {

/// The groups that run a collective at once: the host of each member of each. All have the same size.
using Groups = std::vector<std::vector<EndpointId>>;

/// One group's collective.
struct CollectivePlan {
  Schedule schedule;
  Call call;
  int lanes = 1;
  /// The host of each member, and then each switch that runs steps of the schedule.
  std::vector<EndpointId> endpoints;
};

}  // namespace ringside
