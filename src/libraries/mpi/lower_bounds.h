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
/// It ends after `max_messages`.
CriticalPath critical_path(const Machine& machine, const CollectivePlan& plan, CostModel& costs,
                           std::optional<int> start = {}, std::int64_t max_messages = INT64_MAX);

/// What the busiest link has to carry, in proportion to the size of the call.
struct BusiestLoad {
  double seconds_per_byte = 0;  // at the link's full efficiency
  double largest_message = 0;   // as a share of the call's bytes

  /// For any call whose schedules have the same steps.
  double seconds(const Machine& machine, const Call& call) const;
};
enum class Senders : std::uint8_t { first_node, all };
/// Only so many sends are read as take a moment, which for the first node are all that most algorithms have.
BusiestLoad busiest_load(const Machine& machine, const std::vector<CollectivePlan>& plans, Senders senders);

}  // namespace ringside
