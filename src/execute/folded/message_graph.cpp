// Writes schedules out as a graph. Each member's steps are read once, each pair of members that exchange messages
// becomes a connection, and each pair of hosts is routed once.

#include "execute/folded/message_graph.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/cancel.h"
#include "libraries/mpi/costs.h"
#include "schedules/round.h"
#include "schedules/synthesis/synthesiser.h"

namespace ringside {
namespace {

constexpr std::size_t max_graph_hops = 1 << 23;  // 128 MB

class MessageGraphReader {
 public:
  MessageGraphReader(const Machine& machine, const std::vector<CollectivePlan>& plans, int period)
      : plans_(plans), period_(period), costs_(machine) {}

  std::optional<MessageGraph> read() {
    for (std::size_t plan = 0; plan < plans_.size(); ++plan) {
      const int members = period_ > 0 ? period_ : static_cast<int>(plans_[plan].endpoints.size());
      for (int lane = 0; lane < plans_[plan].lanes; ++lane) {
        first_of_lane_ = next_place(graph_.members);
        for (int member = 0; member < members; ++member) {
          if (!read_member({plan, {member, lane}})) return std::nullopt;
        }
      }
    }
    const auto is_balanced = [](const Tally& tally) { return tally.unreceived == 0; };
    if (!std::all_of(tallies_.begin(), tallies_.end(), is_balanced)) return std::nullopt;
    return std::move(graph_);
  }

 private:
  struct Tally {
    std::int64_t unreceived = 0;
    std::uint32_t last_sending_step = no_index;
    std::uint32_t last_receiving_step = no_index;
  };

  bool read_member(MessageSizes::Origin at) {
    throw_if_cancelled();
    const CollectivePlan& plan = plans_[at.plan];
    const std::uint32_t first_step = next_place(graph_.steps);
    for (step_.clear(); plan.schedule(plan.call, at.turn, step_); at.turn.number += step_.repeat, step_.clear()) {
      if (step_.in_order) return false;
      const std::uint32_t first_post = next_place(graph_.posts);
      for (at.transfer = 0; at.transfer < step_.transfers.size(); ++at.transfer) {
        if (!read_transfer(at)) return false;
      }
      if (!step_.transfers.empty())
        graph_.steps.push_back({at.turn.number, step_.repeat, {first_post, next_place(graph_.posts)}});
    }
    graph_.members.push_back({plan.endpoints[at.turn.member], {first_step, next_place(graph_.steps)}});
    return static_cast<double>(graph_.posts.size()) <= 2 * max_graph_sends && graph_.hops.size() <= max_graph_hops;
  }

  bool read_transfer(const MessageSizes::Origin& at) {
    const CollectivePlan& plan = plans_[at.plan];
    const Transfer& transfer = step_.transfers[at.transfer];
    const bool sends = transfer.direction == Direction::awaited_send;
    if (!sends && transfer.direction != Direction::receive) return false;
    const std::uint32_t connection = connection_of(plan, at.turn.lane, at.turn.member, transfer.peer, sends);
    append(graph_.posts,
           {connection, sends ? graph_.sizes.number_of(plan.call, transfer.bytes, at) : no_index, 1, transfer.add});
    Tally& tally = tallies_[connection];
    tally.unreceived += sends ? step_.repeat : -step_.repeat;
    const std::uint32_t step = next_place(graph_.steps);
    return std::exchange(sends ? tally.last_sending_step : tally.last_receiving_step, step) != step;
  }

  std::uint32_t connection_of(const CollectivePlan& plan, int lane, int member, int peer, bool sends) {
    int sender = sends ? member : peer;
    int receiver = sends ? peer : member;
    int receiver_read = receiver;
    if (period_ > 0) {
      const int distance = modulo(receiver - sender, plan.call.members);
      sender = sends ? sender : modulo(receiver - distance, period_);
      receiver = (sender + distance) % plan.call.members;
      receiver_read = (sender + distance) % period_;
    }
    const std::uint32_t from = first_of_lane_ + sender;
    const auto [number, is_new] = connections_.number_of(Signature().add(std::uint64_t{from} << 32 | receiver));
    if (!is_new) return number;
    const Message message{plan.endpoints[sender], plan.endpoints[receiver], static_cast<std::uint32_t>(lane)};
    graph_.connections.push_back({from, first_of_lane_ + receiver_read, way_of(message),
                                  static_cast<std::uint32_t>(period_ > 0 ? plan.call.members / period_ : 1)});
    tallies_.emplace_back();
    return number;
  }

  std::uint32_t way_of(const Message& message) {
    const auto [number, is_new] =
        ways_.number_of(Signature().add(std::uint64_t{message.source} << 32 | message.destination).add(message.lane));
    if (!is_new) return number;
    Flow flow;
    costs_.describe(message, flow);
    const std::uint32_t first = next_place(graph_.hops);
    graph_.hops.insert(graph_.hops.end(), flow.hops.begin(), flow.hops.end());
    graph_.ways.push_back({message, flow.latency_seconds, {first, next_place(graph_.hops)}});
    return number;
  }

  const std::vector<CollectivePlan>& plans_;
  int period_;
  MpiCostModel costs_;
  MessageGraph graph_;
  ClassNumbers connections_;
  ClassNumbers ways_;
  std::vector<Tally> tallies_;  // by connection
  std::uint32_t first_of_lane_ = 0;
  Step step_;
};

bool has_same_routes_on_all_lanes(const Machine& machine, const MessageGraph& graph, int lanes) {
  const auto is_same = [](const Hop& a, const Hop& b) { return a.link == b.link && a.share == b.share; };
  MpiCostModel costs(machine);
  Flow flow;
  for (const MessageGraph::Way& way : graph.ways) {
    for (Message message = way.example; ++message.lane < static_cast<std::uint32_t>(lanes);) {
      costs.describe(message, flow);
      if (!std::ranges::equal(flow.hops, items_in(graph.hops, way.hops), is_same)) return false;
    }
  }
  return true;
}

/// Nothing unless the lanes send the same, on the same routes.
std::optional<MessageGraph> read_one_lane_for_all(const Machine& machine, std::vector<CollectivePlan> plans,
                                                  double sends) {
  const int lanes = like_lanes(plans.front());
  if (lanes == 1 || sends / lanes > max_graph_sends) return std::nullopt;
  for (CollectivePlan& plan : plans) {
    if (std::exchange(plan.lanes, 1) != lanes) return std::nullopt;
  }
  std::optional<MessageGraph> graph = read_message_graph(machine, plans);
  if (!graph || !has_same_routes_on_all_lanes(machine, *graph, lanes)) return std::nullopt;
  graph = fold_alike(machine, std::move(*graph));
  for (MessageGraph::Connection& connection : graph->connections) connection.copies *= lanes;
  return graph;
}

}  // namespace

std::optional<MessageGraph> read_message_graph(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                               int period) {
  if (machine.from_simgrid) return std::nullopt;
  std::optional<MessageGraph> graph = MessageGraphReader(machine, plans, period).read();
  if (!graph) return graph;
  graph->links.class_of.resize(machine.links.size());
  std::iota(graph->links.class_of.begin(), graph->links.class_of.end(), 0);
  graph->links.examples = graph->links.class_of;
  graph->links.sizes.assign(machine.links.size(), 1);
  return graph;
}

int like_lanes(const CollectivePlan& plan) { return plan.algorithm == synthesised_name ? plan.lanes : 1; }

std::optional<MessageGraph> read_folded_graph(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                              double sends) {
  std::optional<MessageGraph> graph = read_one_lane_for_all(machine, plans, sends);
  if (graph || sends > max_graph_sends) return graph;
  graph = read_message_graph(machine, plans);
  return graph ? std::optional(fold_alike(machine, std::move(*graph))) : std::nullopt;
}

}  // namespace ringside
