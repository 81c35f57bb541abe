// Times a pipeline from its graph of connections. Connections that cost the same form a kind, and members with the same
// kinds of inputs and outputs form a stage, so a tree over thousands of GPUs has few stages. One pass over the stages,
// from the sources on, finds when each sends its first message and its last. Closed rings have no source, and are timed
// by ring_path.cpp.

#include "execute/folded/pipelines.h"

#include <algorithm>
#include <stdexcept>

namespace ringside {
namespace {

struct Stream {
  double bytes = 0;
  std::int64_t messages = 0;
  int lead = 0;  // sends before the first receive has to end
};

Stream read_stream(const CollectivePlan& plan, Turn turn, int receiver) {
  Stream stream;
  bool has_received = false;
  for (Step step; plan.schedule(plan.call, turn, step); turn.number += step.repeat, step.clear()) {
    const bool had_received = has_received;
    for (const Transfer& transfer : step.transfers) {
      has_received = has_received || transfer.direction == Direction::receive;
      if (transfer.direction == Direction::receive || transfer.peer != receiver) continue;
      stream.bytes = transfer.bytes;
      stream.messages += step.repeat;
      if (!had_received) ++stream.lead;
    }
  }
  return stream;
}

}  // namespace

MessageTimes times_of(const Flow& flow) {
  const double sending = flow.latency_seconds + flow.bytes / flow.max_bytes_per_second;
  return {sending + flow.delivery_seconds, std::max(sending, flow.interval_seconds)};
}

std::vector<LaneConnections> connections_of(const std::vector<CollectivePlan>& plans) {
  std::vector<LaneConnections> lanes;
  Step step;
  for (std::size_t at = 0; at < plans.size(); ++at) {
    const CollectivePlan& plan = plans[at];
    for (int lane = 0; lane < plan.lanes; ++lane) {
      std::vector<LaneConnections::Connection> found;
      found.reserve(plan.endpoints.size());
      for (int member = 0; member < static_cast<int>(plan.endpoints.size()); ++member) {
        const std::size_t before = found.size();
        for (Turn turn{member, lane}; found.size() == before; turn.number += step.repeat) {
          step.clear();
          if (!plan.schedule(plan.call, turn, step)) break;
          for (const Transfer& transfer : step.transfers) {
            if (transfer.direction != Direction::receive) found.push_back({member, transfer.peer, transfer.bytes});
          }
        }
      }
      lanes.push_back({at, lane, std::move(found)});
    }
  }
  return lanes;
}

Message message_on(const std::vector<CollectivePlan>& plans, const LaneConnections& lane,
                   const LaneConnections::Connection& one) {
  const std::vector<EndpointId>& endpoints = plans[lane.plan].endpoints;
  return {endpoints[one.sender], endpoints[one.receiver], static_cast<std::uint32_t>(lane.lane), one.bytes};
}

/// Adds one lane after the other to the folded form.
class FoldedPipelines::Folder {
 public:
  explicit Folder(FoldedPipelines& folded) : folded_(folded) {}

  void add(const std::vector<CollectivePlan>& plans, const LaneConnections& lane,
           const std::function<Signature(const Message&)>& signature_of) {
    connections_ = lane.connections;
    members_.assign(plans[lane.plan].endpoints.size(), {});
    edges_.resize(connections_.size());
    for (int at = 0; at < static_cast<int>(connections_.size()); ++at) {
      const LaneConnections::Connection& one = connections_[at];
      const auto [kind, is_new] = kind_numbers_.number_of(signature_of(message_on(plans, lane, one)));
      if (is_new) folded_.kinds_.push_back({lane.plan, lane.lane, one.sender, one.receiver});
      ++folded_.kinds_[kind].connections;
      Member& receiver = members_[one.receiver];
      edges_[at] = {kind, std::exchange(receiver.last_input, at)};
      ++receiver.awaited;
      if (members_[one.sender].outputs++ == 0) members_[one.sender].first_output = at;
    }
    add_stages();
    for (std::size_t member = 0; member < members_.size(); ++member) {
      if (members_[member].awaited > 0) add_ring(static_cast<int>(member));
    }
  }

 private:
  struct Member {
    int first_output = 0;
    int outputs = 0;
    int last_input = -1;
    int awaited = 0;  // inputs whose senders have no stage yet
    std::uint32_t stage = 0;
  };
  struct Edge {
    std::uint32_t kind = 0;
    int previous_input = -1;  // of the same receiver
  };

  void add_stages() {
    std::vector<int> ready;
    for (int member = static_cast<int>(members_.size()) - 1; member >= 0; --member) {
      if (members_[member].awaited == 0) ready.push_back(member);
    }
    while (!ready.empty()) {
      Member& member = members_[ready.back()];
      ready.pop_back();
      if (member.outputs > 0) member.stage = stage_of(member);
      for (int at = member.first_output; at < member.first_output + member.outputs; ++at) {
        if (--members_[connections_[at].receiver].awaited == 0) ready.push_back(connections_[at].receiver);
      }
    }
  }

  std::uint32_t stage_of(const Member& member) {
    Signature signature;
    stage_.inputs.clear();
    stage_.outputs.clear();
    for (int at = member.last_input; at >= 0; at = edges_[at].previous_input) {
      const Stage::Input input{members_[connections_[at].sender].stage, edges_[at].kind};
      signature.add_unordered(Signature().add((std::uint64_t{input.stage} + 1) << 32 | input.kind));
      stage_.inputs.push_back(input);
    }
    for (int at = member.first_output; at < member.first_output + member.outputs; ++at) {
      signature.add_unordered(Signature().add(edges_[at].kind));
      stage_.outputs.push_back(edges_[at].kind);
    }
    const auto [number, is_new] = stage_numbers_.number_of(signature);
    if (is_new) folded_.stages_.push_back(stage_);
    return number;
  }

  void add_ring(int member) {
    std::vector<std::uint32_t> kinds;
    Signature signature;
    for (; members_[member].awaited > 0; member = connections_[members_[member].first_output].receiver) {
      if (std::exchange(members_[member].awaited, 0) != 1 || members_[member].outputs != 1) {
        throw std::logic_error("a pipeline has a cycle that is not a plain ring");
      }
      kinds.push_back(edges_[members_[member].first_output].kind);
      signature.add(kinds.back());
    }
    if (ring_numbers_.number_of(signature).second) folded_.rings_.push_back(std::move(kinds));
  }

  FoldedPipelines& folded_;
  ClassNumbers kind_numbers_;
  ClassNumbers stage_numbers_;
  ClassNumbers ring_numbers_;
  std::span<const LaneConnections::Connection> connections_;
  std::vector<Member> members_;
  std::vector<Edge> edges_;
  Stage stage_;
};

FoldedPipelines::FoldedPipelines(const std::vector<CollectivePlan>& plans, const std::vector<LaneConnections>& lanes,
                                 const std::function<Signature(const Message&)>& signature_of) {
  Folder folder(*this);
  for (const LaneConnections& lane : lanes) folder.add(plans, lane, signature_of);
}

FoldedPipelines::Timing FoldedPipelines::time(const std::vector<CollectivePlan>& plans, CostModel& cost_model) const {
  Timing timing;
  std::vector<Stream> streams;
  std::vector<MessageTimes> message_times;
  for (const Kind& kind : kinds_) {
    const CollectivePlan& plan = plans[kind.plan];
    const Stream& stream = streams.emplace_back(read_stream(plan, {kind.sender, kind.lane}, kind.receiver));
    const Message message = message_on(plans, {kind.plan, kind.lane}, {kind.sender, kind.receiver, stream.bytes});
    Flow flow;
    cost_model.describe(message, flow);
    const double busy = message_times.emplace_back(times_of(flow)).hold_seconds * stream.messages;
    timing.connection_messages = static_cast<double>(stream.messages);
    timing.messages += kind.connections * stream.messages;
    if (busy > timing.slowest_seconds) {
      timing.slowest_seconds = busy;
      timing.slowest = message;
    }
  }

  // When a stage starts its first message and its last. The last waits either for its own input, or behind all the
  // rest.
  std::vector<double> first(stages_.size());
  std::vector<double> last(stages_.size());
  for (std::size_t at = 0; at < stages_.size(); ++at) {
    for (const Stage::Input& input : stages_[at].inputs) {
      first[at] = std::max(first[at], first[input.stage] + message_times[input.kind].arrival_seconds);
      last[at] = std::max(last[at], last[input.stage] + message_times[input.kind].arrival_seconds);
    }
    double arrival = 0;
    for (const std::uint32_t kind : stages_[at].outputs) {
      last[at] = std::max(last[at], first[at] + message_times[kind].hold_seconds * (streams[kind].messages - 1));
      arrival = std::max(arrival, message_times[kind].arrival_seconds);
    }
    timing.seconds = std::max(timing.seconds, last[at] + arrival);
  }
  for (const std::vector<std::uint32_t>& ring : rings_) {
    const Stream& stream = streams[ring.front()];
    timing.seconds = std::max(timing.seconds, ring_seconds(ring, message_times, stream.messages, stream.lead));
  }
  return timing;
}

}  // namespace ringside
