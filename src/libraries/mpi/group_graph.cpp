// Chooses the pairs of members that a synthesised schedule uses, and finds each pair's rate.
//
// A live cable between two members of a level pairs the hosts that have the same place within them. Members that reach
// each other through switches, or share a host, form a ring in the order of the switches, which loads each link of a
// tree of switches once; a few on one switch are all paired instead, for fewer rounds. Pairs whose routes share a link
// divide its bandwidth.

#include "libraries/mpi/group_graph.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "core/disjoint_sets.h"
#include "hardware/level_graph.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

class PairFinder {
 public:
  PairFinder(const Machine& machine, const std::vector<EndpointId>& sorted)
      : machine_(machine), peers_(sorted.size()), parts_(sorted.size()) {
    for (int member = 0; member < std::ssize(sorted); ++member) members_on_[sorted[member]].push_back(member);
  }

  std::vector<std::set<int>> find() {
    for (const auto& entry : members_on_) {
      const std::vector<int>& members = entry.second;
      join_all(members.size(), true, [&](std::size_t a, std::size_t b) { pair_members(members[a], members[b]); });
    }
    for (int level = 0; level < std::ssize(machine_.shape.levels); ++level) join_level(level);
    // What hosts outside the group keep apart is joined by longer routes.
    const int count = static_cast<int>(peers_.size());
    DisjointSets before = parts_;
    for (int member = 0; member < count; ++member) {
      const int next = (member + 1) % count;
      if (before.leader_of(member) != before.leader_of(next) && (parts_.join(member, next) || next == 0))
        add_pair(member, next);
    }
    return std::move(peers_);
  }

 private:
  /// The group's hosts that differ only in their member of one level, by that member.
  using Line = std::map<int, EndpointId>;

  template <typename Pair>
  static void join_all(std::size_t count, bool on_one_switch, Pair&& pair) {
    constexpr std::size_t max_all_paired = 9;
    for (std::size_t a = 0; a < count; ++a) {
      pair(a, (a + 1) % count);
      for (std::size_t b = a + 2; on_one_switch && count <= max_all_paired && b < count; ++b) pair(a, b);
    }
  }

  void add_pair(int a, int b) {
    peers_[a].insert(b);
    peers_[b].insert(a);
  }

  /// Leaves each member room for two more.
  void pair_members(int a, int b) {
    if (a == b || std::max(peers_[a].size(), peers_[b].size()) + 2 >= NeighbourGraph::max_neighbours) return;
    add_pair(a, b);
    parts_.join(a, b);
  }

  void pair_hosts(EndpointId a, EndpointId b) {
    const std::vector<int>& first = members_on_.at(a);
    const std::vector<int>& second = members_on_.at(b);
    for (std::size_t at = 0; at < std::min(first.size(), second.size()); ++at) pair_members(first[at], second[at]);
  }

  void join_switched(const std::vector<EndpointId>& hosts, bool on_one_switch) {
    join_all(hosts.size(), on_one_switch, [&](std::size_t a, std::size_t b) { pair_hosts(hosts[a], hosts[b]); });
  }

  void join_level(int index) {
    const std::vector<Level>& levels = machine_.shape.levels;
    const Level& level = levels[index];
    const std::optional<int> gateway = index > 0 && level.nics == 0 ? gateway_of(machine_, index - 1) : std::nullopt;
    std::map<std::pair<int, int>, Line> lines;  // by the unit and the place within the member
    for (const auto& entry : members_on_) {
      const auto host = static_cast<int>(entry.first);
      const int place = host % level.hosts_per_member;
      if (gateway && place / levels[index - 1].hosts_per_member != *gateway) continue;
      lines[{host / level.hosts_per_unit(), place}][host / level.hosts_per_member % level.members] = entry.first;
    }
    for (const auto& [where, line] : lines) {
      if (is_graph(level)) {
        join_by_cables(index, where.first, line);
        continue;
      }
      std::vector<EndpointId> hosts;
      hosts.reserve(line.size());
      for (const auto& entry : line) hosts.push_back(entry.second);
      join_switched(hosts, true);
    }
  }

  void join_by_cables(int level, int unit, const Line& line) {
    std::set<int> switches_seen;
    for (const auto& [member, host] : line) {
      for (const GraphEdge& edge : live_edges(machine_, level, unit, member)) {
        if (line.contains(edge.to)) pair_hosts(host, line.at(edge.to));
        if (edge.to >= machine_.shape.levels[level].members && !switches_seen.contains(edge.to))
          join_behind_switch(level, unit, line, edge.to, switches_seen);
      }
    }
  }

  /// Goes depth first through the switches that one is linked to.
  void join_behind_switch(int level, int unit, const Line& line, int first, std::set<int>& switches_seen) {
    const std::size_t seen_before = switches_seen.size();
    std::vector<EndpointId> hosts;
    std::set<int> members_seen;
    for (std::vector<int> stack = {first}; !stack.empty();) {
      const int vertex = stack.back();
      stack.pop_back();
      if (!switches_seen.insert(vertex).second) continue;
      for (const GraphEdge& edge : live_edges(machine_, level, unit, vertex)) {
        if (edge.to >= machine_.shape.levels[level].members) stack.push_back(edge.to);
        if (line.contains(edge.to) && members_seen.insert(edge.to).second) hosts.push_back(line.at(edge.to));
      }
    }
    join_switched(hosts, switches_seen.size() == seen_before + 1);
  }

  const Machine& machine_;
  std::map<EndpointId, std::vector<int>> members_on_;
  std::vector<std::set<int>> peers_;
  DisjointSets parts_;
};

NeighbourGraph graph_without_rates(const std::vector<std::set<int>>& peers) {
  NeighbourGraph graph{.first_arcs = {0}};
  for (const std::set<int>& own : peers) graph.first_arcs.push_back(graph.first_arcs.back() + own.size());
  std::vector<std::uint32_t> next = graph.first_arcs;
  for (const std::set<int>& own : peers) {
    for (const int peer : own) graph.arcs.push_back({peer, next[peer]++});
  }
  return graph;
}

/// A pair gets the rate of its slower direction, since a reduction runs the other way. Ranks of one host may have no
/// limit at all, and rates that are very far apart would only make rounds without end.
void even_out_rates(NeighbourGraph& graph) {
  constexpr double max_ratio = 1e6;
  constexpr double unlimited_ratio = 64;
  constexpr double steps_per_octave = 32;
  double fastest = 1;
  for (NeighbourGraph::Arc& arc : graph.arcs) {
    arc.bytes_per_second = std::min(arc.bytes_per_second, graph.arcs[arc.reverse].bytes_per_second);
    if (std::isfinite(arc.bytes_per_second)) fastest = std::max(fastest, arc.bytes_per_second);
  }
  for (NeighbourGraph::Arc& arc : graph.arcs) {
    const double rate = std::clamp(arc.bytes_per_second, fastest / max_ratio, fastest * unlimited_ratio);
    // With rates in steps of 2%, rounding keeps no equal links apart, and a fit's small changes keep the schedule.
    arc.bytes_per_second = std::exp2(std::round(std::log2(rate) * steps_per_octave) / steps_per_octave);
  }
}

}  // namespace

GroupGraph group_graph(const Machine& machine, const std::vector<EndpointId>& sorted) {
  constexpr double typical_bytes = 65536;
  GroupGraph result{graph_without_rates(PairFinder(machine, sorted).find())};
  NeighbourGraph& graph = result.neighbours;
  MpiCostModel costs(machine);
  const auto flow_on = [&](const NeighbourGraph::Arc& arc) {
    Flow flow;
    costs.describe({sorted[arc.peer], sorted[graph.arcs[arc.reverse].peer], 0, typical_bytes}, flow);
    return flow;
  };
  std::unordered_map<LinkId, double> loads;
  for (const NeighbourGraph::Arc& arc : graph.arcs) {
    const Flow flow = flow_on(arc);
    for (const Hop& hop : flow.hops) loads[hop.link] += hop.share;
    result.round_seconds += flow.latency_seconds / static_cast<double>(graph.arcs.size()) +
                            send_overhead_seconds(machine.messaging, typical_bytes, false) / graph.members();
  }
  for (NeighbourGraph::Arc& arc : graph.arcs) {
    const Flow flow = flow_on(arc);
    arc.bytes_per_second = flow.max_bytes_per_second;
    for (const Hop& hop : flow.hops) {
      const Link& link = machine.links[hop.link];
      arc.bytes_per_second =
          std::min(arc.bytes_per_second, link.bytes_per_second / (link.fatpipe ? hop.share : loads[hop.link]));
    }
  }
  even_out_rates(graph);
  for (const EndpointId host : sorted)
    result.add_seconds_per_byte = std::max(result.add_seconds_per_byte, reduction_seconds(machine, host, 1));
  return result;
}

}  // namespace ringside
