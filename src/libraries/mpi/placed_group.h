#pragma once

#include <memory>
#include <vector>

#include "libraries/plan.h"
#include "schedules/catalogue.h"

namespace ringside {

/// A group on a machine, as the algorithms see it.
struct PlacedGroup {
  std::vector<EndpointId> hosts;  // of each member
  std::shared_ptr<const GroupShape> shape;
  EndpointId reducer = 0;  // if the shape has a switch
};

/// The machine must outlive the group and its plans.
PlacedGroup place_group(const Machine& machine, std::vector<EndpointId> hosts, bool is_world, CostModel& costs);

/// The algorithm must be available on the group.
CollectivePlan plan_on(const PlacedGroup& group, const Algorithm& algorithm, const Call& call);

}  // namespace ringside
