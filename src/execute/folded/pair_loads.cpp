// Counts the messages of an all-to-all step on each link, one destination after the other. In general each pair of
// hosts is routed. But on a grid or a list of links, the ways to one destination merge like the branches of a tree, and
// the counts are passed down that tree: one step for each host, however long the routes are.

#include "execute/folded/pair_loads.h"

#include <cmath>
#include <set>
#include <tuple>
#include <utility>

#include "core/cancel.h"
#include "hardware/level_graph.h"
#include "schedules/round.h"

namespace ringside {
namespace {

/// With few of the machine's hosts in each group, routing their pairs is sooner than walking whole trees.
bool walks_trees(const Machine& machine, const std::vector<CollectivePlan>& plans) {
  constexpr std::size_t trees_sooner = 16;
  const std::set<EndpointId> hosts(plans.front().endpoints.begin(), plans.front().endpoints.end());
  std::vector<Forwarding> unused;
  return hosts.size() * trees_sooner >= machine.hosts.size() && ways_to_host(machine, 0, unused);
}

class PairCounter {
 public:
  PairCounter(const Machine& machine, const std::vector<CollectivePlan>& plans, const PairStarts& starts)
      : machine_(machine),
        starts_(starts),
        members_(plans.front().call.members),
        walks_trees_(walks_trees(machine, plans)),
        receivers_(machine.hosts.size()),
        vertices_(machine.hosts.size()),
        tallies_(machine.links.size()) {
    for (const CollectivePlan& plan : plans) {
      runs_.push_back(member_runs(plan));
      for (const MemberRun& run : runs_.back()) receivers_[run.host].emplace_back(runs_.size() - 1, run);
    }
    for (EndpointId host = 0; host < receivers_.size(); ++host) {
      if (!receivers_[host].empty()) hosts_.push_back(host);
    }
    loads_.messages.resize(machine.links.size());
    loads_.totals.resize(machine.links.size());
    loads_.main_receivers.resize(machine.links.size());
  }

  PairLoads count(const OnProgress& on_progress) {
    const EndpointId slowest =
        std::ranges::max(hosts_, {}, [&](EndpointId host) { return machine_.hosts[host].slowdown; });
    loads_.slice_seconds = latest_start(slowest) / (PairLoads::slices - 1);
    for (std::size_t at = 0; at < hosts_.size(); ++at) {
      throw_if_cancelled();
      count_messages_to(hosts_[at]);
      if (on_progress) on_progress(static_cast<double>(at) / static_cast<double>(hosts_.size()));
    }
    loads_.other_receivers = {slowest, latest_receiver_, hosts_.front(), hosts_[hosts_.size() / 2], hosts_.back()};
    return std::move(loads_);
  }

 private:
  /// A host or a switch, with the messages for the present destination that leave it.
  struct Vertex {
    double latency_seconds = 0;  // from here on
    double total = 0;
    int first = PairLoads::slices;  // of the slices that have any
    int end = 0;
    bool on_tree = false;  // or else its messages are routed by themselves
    bool routed = false;
  };
  struct Tally {
    EndpointId destination = 0;
    double messages = 0;  // to that
    double most = 0;      // to any
  };

  /// Judged from the ways to the first host. The last slice takes any that start later.
  double latest_start(EndpointId slowest) {
    double latency_seconds = 0;
    for (const EndpointId host : hosts_)
      latency_seconds = std::max(latency_seconds, route(host, hosts_.front()).latency_seconds);
    return (members_ - 1) * starts_.send_seconds * machine_.hosts[slowest].slowdown +
           latency_seconds * starts_.latency_factor;
  }

  const Route& route(EndpointId source, EndpointId destination) {
    route_.clear();
    machine_.topology->route(machine_, source, destination, 0, route_);
    return route_;
  }

  void count_messages_to(EndpointId destination) {
    destination_ = destination;
    if (walks_trees_) read_tree();
    waiting_.resize(vertices_.size());
    for (const auto& [plan, receivers] : receivers_[destination]) {
      for (const MemberRun& senders : runs_[plan]) add_messages(senders, receivers);
    }
    for (const auto& [source, end_of_hops] : routed_) {
      for (; next_hop_ < end_of_hops; ++next_hop_) cross(source, hops_[next_hop_].link, hops_[next_hop_].share);
      clear(source);
    }
    routed_.clear();
    hops_.clear();
    next_hop_ = 0;
    for (std::size_t at = 0; at < tree_.size(); ++at) {
      if (vertices_[tree_[at].from].total > 0) forward(tree_[at]);
      if (at + 1 == tree_.size() || tree_[at + 1].from != tree_[at].from) clear(tree_[at].from);
    }
    clear(static_cast<int>(destination));
  }

  /// Messages that would meet a dead link go around it, each in its own way, and so they are not on the tree.
  void read_tree() {
    tree_.clear();
    ways_to_host(machine_, destination_, tree_);
    for (const Forwarding& arc : tree_) {
      if (arc.from >= std::ssize(vertices_)) vertices_.resize(arc.from + 1);
      vertices_[arc.from].on_tree = true;
    }
    const bool may_be_dead = !machine_.faulty_links.empty();
    vertices_[destination_].on_tree = true;
    for (auto arc = tree_.rbegin(); arc != tree_.rend(); ++arc) {
      Vertex& from = vertices_[arc->from];
      const Vertex& to = vertices_[arc->to];
      from.latency_seconds = std::max(from.latency_seconds, arc->latency_seconds + to.latency_seconds);
      if (!to.on_tree || (may_be_dead && machine_.links[arc->link].bytes_per_second == 0)) from.on_tree = false;
    }
    vertices_[destination_].on_tree = false;
  }

  void add_messages(const MemberRun& senders, const MemberRun& receivers) {
    if (senders.first != receivers.first) {
      const int offset = receivers.first + receivers.count / 2 - senders.first - senders.count / 2;
      return add_at(senders.host, offset < 0 ? offset + members_ : offset, senders.count * receivers.count);
    }
    if (senders.count == 1) return;
    for (const int offset : {1, members_ - 1}) add_at(senders.host, offset, senders.count * (senders.count - 1) / 2.0);
  }

  void add_at(EndpointId source, int offset, double messages) {
    Vertex& vertex = vertices_[source];
    if (!vertex.on_tree && !std::exchange(vertex.routed, true)) {
      vertex.latency_seconds = route(source, destination_).latency_seconds;
      hops_.insert(hops_.end(), route_.hops.begin(), route_.hops.end());
      routed_.emplace_back(source, hops_.size());
    }
    const double start = starts_.posted_seconds(machine_, source, destination_, offset) +
                         vertex.latency_seconds * starts_.latency_factor;
    if (start > latest_seconds_) std::tie(latest_seconds_, latest_receiver_) = std::pair(start, destination_);
    const int slice = loads_.slice_of(start);
    waiting_[source][slice] += static_cast<float>(messages);
    vertex.total += messages;
    vertex.first = std::min(vertex.first, slice);
    vertex.end = std::max(vertex.end, slice + 1);
  }

  void cross(int from, LinkId link, double share) {
    const Vertex& vertex = vertices_[from];
    for (int slice = vertex.first; slice < vertex.end; ++slice)
      loads_.messages[link][slice] += static_cast<float>(share) * waiting_[from][slice];
    loads_.totals[link] += share * vertex.total;
    Tally& tally = tallies_[link];
    if (std::exchange(tally.destination, destination_) != destination_) tally.messages = 0;
    tally.messages += share * vertex.total;
    if (tally.messages <= tally.most) return;
    tally.most = tally.messages;
    loads_.main_receivers[link] = destination_;
  }

  void forward(const Forwarding& arc) {
    const Vertex& from = vertices_[arc.from];
    Vertex& to = vertices_[arc.to];
    cross(arc.from, arc.link, arc.share);
    for (int slice = from.first; slice < from.end; ++slice)
      waiting_[arc.to][slice] += static_cast<float>(arc.share) * waiting_[arc.from][slice];
    to.total += arc.share * from.total;
    to.first = std::min(to.first, from.first);
    to.end = std::max(to.end, from.end);
  }

  void clear(int at) {
    const Vertex vertex = std::exchange(vertices_[at], {});
    if (vertex.first < vertex.end) std::fill_n(&waiting_[at][vertex.first], vertex.end - vertex.first, 0);
  }

  const Machine& machine_;
  const PairStarts& starts_;
  int members_;
  bool walks_trees_;
  std::vector<std::vector<MemberRun>> runs_;                               // by plan
  std::vector<std::vector<std::pair<std::size_t, MemberRun>>> receivers_;  // by host, each with its plan
  std::vector<EndpointId> hosts_;                                          // that have any
  PairLoads loads_;
  double latest_seconds_ = -1;
  EndpointId latest_receiver_ = 0;

  // For the present destination.
  EndpointId destination_ = 0;
  std::vector<Forwarding> tree_;
  std::vector<Vertex> vertices_;
  std::vector<PairLoads::BySlice> waiting_;          // by vertex
  std::vector<std::pair<int, std::size_t>> routed_;  // sources, each with the end of its route in hops_
  std::vector<Hop> hops_;
  std::size_t next_hop_ = 0;
  std::vector<Tally> tallies_;  // by link
  Route route_;
};

}  // namespace

std::vector<MemberRun> member_runs(const CollectivePlan& plan) {
  const int longest = std::max(1, plan.call.members / (4 * PairLoads::slices));
  std::vector<MemberRun> runs;
  for (int member = 0; member < plan.call.members; ++member) {
    if (runs.empty() || runs.back().host != plan.endpoints[member] || runs.back().count == longest)
      runs.push_back({member, 0, plan.endpoints[member]});
    ++runs.back().count;
  }
  return runs;
}

double seconds_to_count_pairs(const Machine& machine, const std::vector<CollectivePlan>& plans) {
  constexpr double route_seconds = 3e-7;
  constexpr double tree_step_seconds = 3e-8;
  constexpr double pair_of_runs_seconds = 1e-8;
  constexpr std::size_t max_links = 1 << 19;  // 130 MB
  // These give flows unequal weights, or a load on the way back.
  const Messaging& model = machine.messaging;
  if (machine.from_simgrid || model.favour_short_routes || model.reverse_share > 0 || machine.links.size() > max_links)
    return HUGE_VAL;
  const std::vector<EndpointId>& endpoints = plans.front().endpoints;
  const auto hosts = static_cast<double>(std::set(endpoints.begin(), endpoints.end()).size());
  const auto runs = static_cast<double>(member_runs(plans.front()).size());
  const auto groups = static_cast<double>(plans.size());
  const auto all = static_cast<double>(machine.hosts.size());
  const double destinations = std::min(all, hosts * groups);
  return groups * runs * runs * pair_of_runs_seconds +
         (walks_trees(machine, plans) ? destinations * all * tree_step_seconds
                                      : std::min(groups * hosts * hosts, all * all) * route_seconds);
}

PairLoads count_pair_loads(const Machine& machine, const std::vector<CollectivePlan>& plans, const PairStarts& starts,
                           const OnProgress& on_progress) {
  return PairCounter(machine, plans, starts).count(on_progress);
}

}  // namespace ringside
