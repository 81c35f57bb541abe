// Times a pipeline from its graph of connections. Connections that cost the same form a kind, and members with the same
// kinds of inputs and outputs form a stage, so a tree over thousands of GPUs has few stages. One pass over the stages,
// from the sources on, finds when each sends its first message and its last. Closed rings have no source, and are timed
// by ring_path.cpp.

#include "execute/folded/pipelines.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace ringside {
namespace {

/// Beyond this many phases, running them would take over 50 ms for each size.
constexpr std::size_t max_phases = 8000;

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

std::uint32_t period_of(const std::vector<std::uint32_t>& ring) {
  std::uint32_t period = 1;
  while (ring.size() % period != 0 || !std::equal(ring.begin() + period, ring.end(), ring.begin())) ++period;
  return period;
}

}  // namespace

MessageTimes times_of(const Flow& flow) {
  const double sending = flow.latency_seconds + flow.bytes / flow.max_bytes_per_second;
  return {sending + flow.delivery_seconds, std::max(sending, flow.interval_seconds)};
}

/// Adds one lane after the other to the folded form.
class FoldedPipelines::Folder {
 public:
  Folder(FoldedPipelines& folded, const ConnectionLoads& loads) : folded_(folded), loads_(loads) {}

  void add(const CollectivePlan& plan, const LaneConnections& lane) {
    connections_ = lane.connections;
    members_.assign(plan.endpoints.size(), {});
    edges_.resize(connections_.size());
    int at = 0;
    lane.for_each([&](const LaneConnections::Connection& one, const LaneConnections::Shape& shape,
                      std::span<const LinkId> links) {
      const auto [known, is_new] = kinds_by_digest_.insert(loads_.digest_of(shape, links));
      if (is_new) known->value = kind_of(plan, {lane.group, lane.lane, one.sender, one.receiver}, shape.bytes);
      ++folded_.kinds_[known->value].connections;
      Member& receiver = members_[one.receiver];
      edges_[at] = {known->value, std::exchange(receiver.last_input, at)};
      ++receiver.awaited;
      if (members_[one.sender].outputs++ == 0) members_[one.sender].first_output = at;
      ++at;
    });
    add_stages();
    for (std::size_t member = 0; member < members_.size(); ++member) {
      if (members_[member].awaited > 0) add_ring(static_cast<int>(member));
    }
    if (folded_.outputs_.size() > max_phases) return;
    for (const Edge& edge : edges_) folded_.phases_of_connections_.push_back(static_cast<std::uint16_t>(edge.output));
  }

 private:
  struct Member {
    int first_output = 0;
    int outputs = 0;
    int last_input = -1;
    int awaited = 0;  // inputs whose senders have no stage yet
  };
  struct Edge {
    std::uint32_t kind = 0;
    int previous_input = -1;   // of the same receiver
    std::uint32_t output = 0;  // once its sender has a stage
  };

  std::uint32_t kind_of(const CollectivePlan& plan, const Kind& example, double bytes) {
    const auto [kind, is_new] = kind_numbers_.number_of(loads_.signature_of(example.message(plan, bytes)));
    if (is_new) folded_.kinds_.push_back(example);
    return kind;
  }

  void add_stages() {
    std::vector<int> ready;
    for (int member = static_cast<int>(members_.size()) - 1; member >= 0; --member) {
      if (members_[member].awaited == 0 && members_[member].outputs > 0) ready.push_back(member);
    }
    while (!ready.empty()) {
      const Member& member = members_[ready.back()];
      ready.pop_back();
      const Stage& stage = stage_of(member);
      for (int at = member.first_output; at < member.first_output + member.outputs; ++at) {
        Edge& edge = edges_[at];
        for (edge.output = stage.first_output; folded_.outputs_[edge.output].kind != edge.kind;) ++edge.output;
        Member& receiver = members_[connections_[at].receiver];
        if (--receiver.awaited == 0 && receiver.outputs > 0) ready.push_back(connections_[at].receiver);
      }
    }
  }

  const Stage& stage_of(const Member& member) {
    const std::span<const Edge> outputs = std::span(edges_).subspan(member.first_output, member.outputs);
    Signature signature;
    for (int at = member.last_input; at >= 0; at = edges_[at].previous_input)
      signature.add_unordered(Signature().add((std::uint64_t{edges_[at].output} + 1) << 32));
    for (const Edge& edge : outputs) signature.add_unordered(Signature().add(edge.kind));
    const auto [known, is_new] = stage_numbers_.insert(signature);
    if (!is_new) return folded_.stages_[known->value];

    known->value = static_cast<std::uint32_t>(folded_.stages_.size());
    Stage& stage = folded_.stages_.emplace_back();
    std::vector<std::uint32_t>& inputs = folded_.inputs_;
    stage.first_input = static_cast<std::uint32_t>(inputs.size());
    for (int at = member.last_input; at >= 0; at = edges_[at].previous_input) {
      if (std::count(inputs.begin() + stage.first_input, inputs.end(), edges_[at].output) > 0) continue;
      inputs.push_back(edges_[at].output);
      ++stage.inputs;
    }
    stage.first_output = static_cast<std::uint32_t>(folded_.outputs_.size());
    for (const Edge& edge : outputs) {
      if (std::ranges::count(std::span(folded_.outputs_).last(stage.outputs), edge.kind, &Output::kind) > 0) continue;
      folded_.outputs_.push_back({known->value, edge.kind});
      ++stage.outputs;
    }
    return stage;
  }

  void add_ring(int member) {
    std::vector<int> order;
    for (; members_[member].awaited > 0; member = connections_[order.back()].receiver) {
      if (std::exchange(members_[member].awaited, 0) != 1 || members_[member].outputs != 1) {
        throw std::logic_error("a pipeline has a cycle that is not a plain ring");
      }
      order.push_back(members_[member].first_output);
    }
    // Rings that differ only in where they begin are alike.
    const auto kind_at = [&](int at) { return edges_[at].kind; };
    std::ranges::rotate(order, std::ranges::max_element(order, {}, kind_at));
    Ring ring{.first_output = static_cast<std::uint32_t>(folded_.outputs_.size())};
    ring.kinds.reserve(order.size());
    Digest digest;
    for (const int at : order) digest.add(std::uint64_t{ring.kinds.emplace_back(kind_at(at))});
    const auto [number, is_new] = ring_numbers_.number_of(digest.signature());
    if (is_new) {
      ring.period = period_of(ring.kinds);
      for (std::uint32_t place = 0; place < ring.period; ++place) folded_.outputs_.push_back({0, ring.kinds[place]});
      folded_.rings_.push_back(std::move(ring));
    }
    const Ring& like = folded_.rings_[number];
    for (std::uint32_t place = 0; const int at : order) {
      edges_[at].output = like.first_output + place;
      place = place + 1 < like.period ? place + 1 : 0;
    }
  }

  FoldedPipelines& folded_;
  const ConnectionLoads& loads_;
  FlatMap<Signature, std::uint32_t> kinds_by_digest_;
  FlatMap<Signature, std::uint32_t> stage_numbers_;
  ClassNumbers kind_numbers_;
  ClassNumbers ring_numbers_;
  std::span<const LaneConnections::Connection> connections_;
  BigVector<Member> members_;
  BigVector<Edge> edges_;
};

FoldedPipelines::FoldedPipelines(const std::vector<CollectivePlan>& plans, const Lanes& lanes,
                                 const ConnectionLoads& loads) {
  phases_of_connections_.reserve(lanes.size() * lanes.front()->connections.size());
  Folder folder(*this, loads);
  for (const LaneConnections* lane : lanes) folder.add(plans[lane->group], *lane);
}

std::vector<Phase> FoldedPipelines::phases() const {
  if (outputs_.size() > max_phases) return {};
  std::vector<Phase> phases(outputs_.size());
  for (const Stage& stage : stages_) {
    const auto inputs = std::span(inputs_).subspan(stage.first_input, stage.inputs);
    for (Phase& phase : std::span(phases).subspan(stage.first_output, stage.outputs))
      phase = {{}, {inputs.begin(), inputs.end()}, stage.first_output, stage.outputs};
  }
  for (const Ring& ring : rings_) {
    for (std::uint32_t place = 0; place < ring.period; ++place) {
      const std::uint32_t own = ring.first_output + place;
      phases[own] = {.inputs = {place > 0 ? own - 1 : own + ring.period - 1}, .first_sibling = own};
    }
  }
  return phases;
}

std::size_t FoldedPipelines::longest_period() const {
  return rings_.empty() ? 0 : std::ranges::max_element(rings_, {}, &Ring::period)->period;
}

FoldedPipelines::Timing FoldedPipelines::time(const std::vector<CollectivePlan>& plans, CostModel& cost_model) const {
  Timing timing;
  std::vector<Stream> streams;
  std::vector<MessageTimes> message_times;
  for (const Kind& kind : kinds_) {
    const CollectivePlan& plan = plans[kind.group];
    const Stream& stream = streams.emplace_back(read_stream(plan, {kind.sender, kind.lane}, kind.receiver));
    const Message& message = timing.examples.emplace_back(kind.message(plan, stream.bytes));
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
    const Stage& stage = stages_[at];
    for (const std::uint32_t number : std::span(inputs_).subspan(stage.first_input, stage.inputs)) {
      const Output& input = outputs_[number];
      first[at] = std::max(first[at], first[input.stage] + message_times[input.kind].arrival_seconds);
      last[at] = std::max(last[at], last[input.stage] + message_times[input.kind].arrival_seconds);
    }
    double arrival = 0;
    for (const Output& output : std::span(outputs_).subspan(stage.first_output, stage.outputs)) {
      const MessageTimes& times = message_times[output.kind];
      last[at] = std::max(last[at], first[at] + times.hold_seconds * (streams[output.kind].messages - 1));
      arrival = std::max(arrival, times.arrival_seconds);
    }
    timing.seconds = std::max(timing.seconds, last[at] + arrival);
  }
  for (const Ring& ring : rings_) {
    const Stream& stream = streams[ring.kinds.front()];
    timing.lead = stream.lead;
    timing.seconds = std::max(timing.seconds, ring_seconds(std::span(ring.kinds).first(ring.period), message_times,
                                                           stream.messages, stream.lead));
  }
  return timing;
}

}  // namespace ringside
