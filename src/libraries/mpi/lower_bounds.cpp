#include "libraries/mpi/lower_bounds.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

/// Enough for one rank of any algorithm at any size that can be simulated, and for a whole node of most.
constexpr std::int64_t max_sampled_sends = 1 << 16;

bool adds_from(const CollectivePlan& plan, const Turn& receiver, int sender, Step& scratch) {
  scratch.clear();
  plan.schedule(plan.call, receiver, scratch);
  return std::any_of(scratch.transfers.begin(), scratch.transfers.end(),
                     [sender](const Transfer& transfer) { return transfer.add && transfer.peer == sender; });
}

/// Data that spreads starts at the root; data that is collected has the longest way from the last member.
int path_start(const Call& call) {
  using enum Collective;
  const Collective kind = call.collective;
  const bool spreads = kind == broadcast || kind == scatter || kind == scatterv || kind == scan || kind == exscan;
  return spreads || kind == pingpong ? 0 : call.members - 1;
}

class LinkTimes {
 public:
  LinkTimes(const Machine& machine, CostModel& costs) : machine_(machine), costs_(costs) {}

  void add_lane(const CollectivePlan& plan, Turn turn) {
    for (step_.clear(); sends < max_sampled_sends && plan.schedule(plan.call, turn, step_); step_.clear()) {
      for (const Transfer& transfer : step_.transfers) {
        if (transfer.direction != Direction::receive) add(message_of(plan, turn, transfer), step_.repeat);
      }
      turn.number += step_.repeat;
    }
  }

  double longest_seconds = 0;
  std::int64_t sends = 0;

 private:
  void add(const Message& message, std::int64_t times) {
    Flow flow;
    costs_.describe(message, flow);
    ++sends;
    for (const Hop& hop : flow.hops) {
      const Link& link = machine_.links[hop.link];
      if (link.fatpipe) continue;
      double& seconds = seconds_[hop.link];
      seconds += static_cast<double>(times) * flow.bytes * hop.share / link.bytes_per_second;
      longest_seconds = std::max(longest_seconds, seconds);
    }
  }

  const Machine& machine_;
  CostModel& costs_;
  Step step_;
  std::unordered_map<LinkId, double> seconds_;
};

}  // namespace

MessageAlone message_alone(const Machine& machine, const Message& message, CostModel& costs) {
  Flow flow;
  costs.describe(message, flow);
  return flow_alone(machine, flow);
}

MessageAlone flow_alone(const Machine& machine, const Flow& flow) {
  MessageAlone result{.latency_seconds = flow.latency_seconds};
  double rate = flow.max_bytes_per_second;
  for (const Hop& hop : flow.hops) {
    const double link_rate = machine.links[hop.link].bytes_per_second / hop.share;
    if (link_rate >= rate) continue;
    rate = link_rate;
    result.slowest_link = hop.link;
  }
  result.moving_seconds = flow.bytes / rate;
  return result;
}

CriticalPath critical_path(const Machine& machine, const CollectivePlan& plan, CostModel& costs,
                           std::optional<int> start) {
  const Messaging& model = machine.messaging;
  CriticalPath path{.overhead_seconds = model.call_overhead_seconds};
  Step step;
  Step scratch;
  for (Turn turn{.member = start.value_or(path_start(plan.call))}; plan.schedule(plan.call, turn, step); step.clear()) {
    const double sender_factor = overhead_factor(machine, plan.endpoints[turn.member]);
    const Transfer* slowest = nullptr;
    MessageAlone way;
    double posting_seconds = 0;
    double posted_after_seconds = 0;
    for (const Transfer& transfer : step.transfers) {
      if (transfer.direction == Direction::receive) continue;
      posting_seconds +=
          send_overhead_seconds(model, transfer.bytes, transfer.direction == Direction::blocking_send) * sender_factor;
      const MessageAlone message = message_alone(machine, message_of(plan, turn, transfer), costs);
      if (posting_seconds + message.latency_seconds + message.moving_seconds >=
          posted_after_seconds + way.latency_seconds + way.moving_seconds) {
        slowest = &transfer;
        way = message;
        posted_after_seconds = posting_seconds;
      }
    }
    if (slowest == nullptr) {
      turn.number += step.repeat;
      continue;
    }
    ++path.messages;
    path.bytes += slowest->bytes;
    path.latency_seconds += way.latency_seconds;
    path.moving_seconds += way.moving_seconds;
    path.overhead_seconds += posted_after_seconds;
    if (way.moving_seconds >= path.longest.moving_seconds) path.longest = way;
    const int from = std::exchange(turn.member, slowest->peer);
    const EndpointId receiver = plan.endpoints[turn.member];
    path.overhead_seconds += receive_overhead_seconds(model, slowest->bytes) * overhead_factor(machine, receiver);
    if (adds_from(plan, turn, from, scratch)) path.add_seconds += reduction_seconds(machine, receiver, slowest->bytes);
    ++turn.number;
  }
  return path;
}

double first_node_seconds(const Machine& machine, const std::vector<CollectivePlan>& plans, CostModel& costs,
                          double enough_seconds) {
  const int node_hosts = machine.shape.hosts_per_node;
  const EndpointId node = plans.front().endpoints.front() / node_hosts;
  LinkTimes times(machine, costs);
  for (const CollectivePlan& plan : plans) {
    for (int member = 0; member < plan.call.members; ++member) {
      if (plan.endpoints[member] / node_hosts != node) continue;
      for (int lane = 0; lane < plan.lanes; ++lane) times.add_lane(plan, {member, lane, 0});
      if (times.longest_seconds > enough_seconds) return times.longest_seconds;
    }
  }
  return times.longest_seconds;
}

}  // namespace ringside
