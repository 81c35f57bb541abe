#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "libraries/plan.h"

namespace ringside {

// Lower bounds on the time of plans that cost far less than simulating them. They hold for schedules whose sends are
// awaited, and received at the step number at which they were sent.

/// A message that has the network to itself.
struct MessageAlone {
  double latency_seconds = 0;
  double moving_seconds = 0;
  std::optional<LinkId> slowest_link;  // none if the limit on one message's rate is lower than any link's
};
MessageAlone flow_alone(const Machine& machine, const Flow& flow);
MessageAlone message_alone(const Machine& machine, const Message& message, CostModel& costs);

/// Messages of which each can start only when the one before has arrived, and what their time goes to.
struct CriticalPath {
  std::int64_t messages = 0;
  double bytes = 0;
  double latency_seconds = 0;
  double moving_seconds = 0;
  double overhead_seconds = 0;
  double add_seconds = 0;
  MessageAlone longest;  // by its moving time

  double seconds() const { return latency_seconds + moving_seconds + overhead_seconds + add_seconds; }
};
/// Follows the data along the slowest send of each step, by default from the member that promises the longest path.
CriticalPath critical_path(const Machine& machine, const CollectivePlan& plan, CostModel& costs,
                           std::optional<int> start = {});

/// The time that the busiest link needs for the traffic of the first node alone. Stops early once past
/// `enough_seconds`.
double first_node_seconds(const Machine& machine, const std::vector<CollectivePlan>& plans, CostModel& costs,
                          double enough_seconds);

}  // namespace ringside
