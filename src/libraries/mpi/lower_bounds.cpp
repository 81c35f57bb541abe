#include "libraries/mpi/lower_bounds.h"

#include <algorithm>
#include <utility>

#include "core/flat_map.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

/// Enough for one rank of any algorithm at any size that can be simulated, and for a whole node of most.
constexpr std::int64_t max_sampled_sends = 1 << 16;
constexpr std::int64_t max_sends_of_all = 1 << 18;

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

/// Adds up the bytes between hosts, so that each pair is routed once.
class HostTraffic {
 public:
  explicit HostTraffic(std::int64_t max_sends) : sends_left_(max_sends) {}

  void add_lane(const CollectivePlan& plan, Turn turn) {
    for (step_.clear(); sends_left_ > 0 && plan.schedule(plan.call, turn, step_); step_.clear()) {
      for (const Transfer& transfer : step_.transfers) {
        if (transfer.direction == Direction::receive) continue;
        --sends_left_;
        const Message message = message_of(plan, turn, transfer);
        const auto [slot, is_new] = bytes_.insert({message.source, message.destination, message.lane});
        slot->value = (is_new ? 0 : slot->value) + message.bytes * static_cast<double>(step_.repeat);
        largest_bytes = std::max(largest_bytes, message.bytes);
      }
      turn.number += step_.repeat;
    }
  }

  double busiest_seconds(const Machine& machine) const {
    MpiCostModel costs(machine);
    std::vector<double> seconds(machine.links.size());
    double longest = 0;
    Flow flow;
    bytes_.for_each([&](const auto& slot) {
      costs.describe({slot.key.source, slot.key.destination, slot.key.lane}, flow);
      for (const Hop& hop : flow.hops) {
        const Link& link = machine.links[hop.link];
        if (link.fatpipe) continue;
        seconds[hop.link] += slot.value * hop.share / link.bytes_per_second;
        longest = std::max(longest, seconds[hop.link]);
      }
    });
    return longest;
  }

  double largest_bytes = 0;

 private:
  struct Hosts {
    EndpointId source = UINT32_MAX;
    EndpointId destination = 0;
    std::uint32_t lane = 0;

    std::uint64_t bits() const { return (std::uint64_t{source} << 32 | destination) * 0xD6E8FEB86659FD93 + lane; }
    bool operator==(const Hosts&) const = default;
  };

  std::int64_t sends_left_;
  Step step_;
  FlatMap<Hosts, double> bytes_;
};

/// Remembers the last message, since those along a ring are mostly the same.
class MessagesAlone {
 public:
  MessagesAlone(const Machine& machine, CostModel& costs) : machine_(machine), costs_(costs) {}

  const MessageAlone& of(const Message& message) {
    if (message.source != last_.source || message.destination != last_.destination || message.bytes != last_.bytes) {
      last_ = message;
      alone_ = message_alone(machine_, message, costs_);
    }
    return alone_;
  }

 private:
  const Machine& machine_;
  CostModel& costs_;
  Message last_{.bytes = -1};
  MessageAlone alone_;
};

bool has_sums(Collective collective) {
  using enum Collective;
  return collective != alltoall && collective != alltoallv && collective != allgatherv;
}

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
                           std::optional<int> start, std::int64_t max_messages) {
  const Messaging& model = machine.messaging;
  CriticalPath path{.overhead_seconds = model.call_overhead_seconds};
  Step step;
  Step scratch;
  MessagesAlone alone(machine, costs);
  for (Turn turn{.member = start.value_or(path_start(plan.call))};
       path.messages < max_messages && plan.schedule(plan.call, turn, step); step.clear()) {
    const double sender_factor = overhead_factor(machine, plan.endpoints[turn.member]);
    const Transfer* slowest = nullptr;
    MessageAlone way;
    double posting_seconds = 0;
    double posted_after_seconds = 0;
    for (const Transfer& transfer : step.transfers) {
      if (transfer.direction == Direction::receive) continue;
      posting_seconds +=
          send_overhead_seconds(model, transfer.bytes, transfer.direction == Direction::blocking_send) * sender_factor;
      const MessageAlone message = alone.of(message_of(plan, turn, transfer));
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
    if (has_sums(plan.call.collective) && adds_from(plan, turn, from, scratch))
      path.add_seconds += reduction_seconds(machine, receiver, slowest->bytes);
    ++turn.number;
  }
  return path;
}

double BusiestLoad::seconds(const Machine& machine, const Call& call) const {
  const Messaging& model = machine.messaging;
  constexpr double rounding = 1e-9;
  const double largest_bytes = largest_message * call.bytes() * (1 + rounding) + model.envelope_bytes;
  double efficiency = model.bandwidth_factor.lowest;
  for (const BySize::Piece& piece : model.bandwidth_factor.pieces) {
    if (largest_bytes > piece.above_bytes) efficiency = std::max(efficiency, piece.constant);
  }
  return seconds_per_byte * call.bytes() / efficiency;
}

BusiestLoad busiest_load(const Machine& machine, const std::vector<CollectivePlan>& plans, Senders senders) {
  const double call_bytes = plans.front().call.bytes();
  if (call_bytes == 0) return {};
  const int node_hosts = machine.shape.hosts_per_node;
  const EndpointId node = plans.front().endpoints.front() / node_hosts;
  HostTraffic traffic(senders == Senders::all ? max_sends_of_all : max_sampled_sends);
  for (const CollectivePlan& plan : plans) {
    for (int member = 0; member < plan.call.members; ++member) {
      if (senders == Senders::first_node && plan.endpoints[member] / node_hosts != node) continue;
      for (int lane = 0; lane < plan.lanes; ++lane) traffic.add_lane(plan, {member, lane, 0});
    }
  }
  return {traffic.busiest_seconds(machine) / call_bytes, traffic.largest_bytes / call_bytes};
}

}  // namespace ringside
