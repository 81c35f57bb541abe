// Chooses the pairs of members that a synthesised schedule uses, and finds each pair's rate.
//
// A live cable between two members of a level pairs the hosts that have the same place within them. Members that reach
// each other through switches, or share a host, form a ring in the order of the switches, which loads each link of a
// tree of switches once; a few on one switch are all paired instead, for fewer rounds. On one switch, members that
// cables join as closely as the switch does are kept apart, as their messages would take those cables. Pairs whose
// routes share a link divide its bandwidth.

#include "libraries/mpi/group_graph.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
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

constexpr std::size_t max_all_paired = 9;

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
    std::vector<int> members;
    std::vector<EndpointId> hosts;
    std::set<int> members_seen;
    for (std::vector<int> stack = {first}; !stack.empty();) {
      const int vertex = stack.back();
      stack.pop_back();
      if (!switches_seen.insert(vertex).second) continue;
      for (const GraphEdge& edge : live_edges(machine_, level, unit, vertex)) {
        if (edge.to >= machine_.shape.levels[level].members) stack.push_back(edge.to);
        if (line.contains(edge.to) && members_seen.insert(edge.to).second) members.push_back(edge.to);
      }
    }
    hosts.reserve(members.size());
    for (const int member : members) hosts.push_back(line.at(member));
    if (switches_seen.size() > seen_before + 1) return join_switched(hosts, false);
    std::vector<std::set<int>> near;
    near.reserve(members.size());
    for (const int member : members) near.push_back(within_two_cables(level, unit, line, member));
    join_beside_cables(hosts, [&](std::size_t a, std::size_t b) { return near[a].contains(members[b]); });
  }

  std::set<int> within_two_cables(int level, int unit, const Line& line, int member) const {
    std::set<int> near = {member};
    for (const GraphEdge& first : live_edges(machine_, level, unit, member)) {
      if (!line.contains(first.to)) continue;
      near.insert(first.to);
      for (const GraphEdge& second : live_edges(machine_, level, unit, first.to)) near.insert(second.to);
    }
    return near;
  }

  /// Hosts on one switch. Their ring takes the stride that has the fewest near pairs.
  template <typename IsNear>
  void join_beside_cables(const std::vector<EndpointId>& hosts, IsNear&& is_near) {
    const std::size_t count = hosts.size();
    if (count <= max_all_paired) {
      std::vector<bool> has_far(count);
      for (std::size_t at = 0; at < count * count; ++at) {
        if (!is_near(at / count, at % count)) has_far[at / count] = true;
      }
      return join_all(count, true, [&](std::size_t a, std::size_t b) {
        if (!is_near(a, b) || !has_far[a] || !has_far[b]) pair_hosts(hosts[a], hosts[b]);
      });
    }
    std::pair<std::size_t, std::size_t> best = {count, 1};  // the near pairs, and the stride
    for (std::size_t stride = 1; 2 * stride < count && best.first > 0; ++stride) {
      if (std::gcd(stride, count) != 1) continue;
      std::size_t near_pairs = 0;
      for (std::size_t a = 0; a < count; ++a) near_pairs += is_near(a, (a + stride) % count) ? 1 : 0;
      best = std::min(best, {near_pairs, stride});
    }
    for (std::size_t a = 0; a < count; ++a) pair_hosts(hosts[a], hosts[(a + best.second) % count]);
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

/// What one member sends to a neighbour.
struct ArcFlow {
  std::vector<Hop> hops;
  double max_bytes_per_second = 0;
};

/// All arcs send at once, each at an even share of its busiest link. Those that cross no full link then share what is
/// left in the same way, a few times over.
void share_links(const Machine& machine, const std::vector<ArcFlow>& flows, NeighbourGraph& graph) {
  constexpr int max_passes = 8;
  constexpr double negligible_share = 1e-6;
  std::unordered_map<LinkId, double> used;
  const auto spare = [&](LinkId link) { return machine.links[link].bytes_per_second - used[link]; };
  const auto is_full = [&](const Hop& hop) {
    return spare(hop.link) <= negligible_share * machine.links[hop.link].bytes_per_second;
  };
  std::vector<std::size_t> growing(flows.size());
  std::iota(growing.begin(), growing.end(), 0);
  for (int pass = 0; pass < max_passes && !growing.empty(); ++pass) {
    std::unordered_map<LinkId, double> loads;
    for (const std::size_t at : growing) {
      for (const Hop& hop : flows[at].hops) loads[hop.link] += hop.share;
    }
    std::vector<double> gains(flows.size());
    for (const std::size_t at : growing) {
      const double rate = graph.arcs[at].bytes_per_second;
      gains[at] = flows[at].max_bytes_per_second - rate;
      for (const Hop& hop : flows[at].hops) {
        const Link& link = machine.links[hop.link];
        gains[at] = std::min(
            gains[at], link.fatpipe ? link.bytes_per_second / hop.share - rate : spare(hop.link) / loads[hop.link]);
      }
    }
    for (const std::size_t at : growing) {
      graph.arcs[at].bytes_per_second += gains[at];
      for (const Hop& hop : flows[at].hops)
        used[hop.link] += machine.links[hop.link].fatpipe ? 0 : gains[at] * hop.share;
    }
    std::erase_if(growing, [&](std::size_t at) {
      return gains[at] <= negligible_share * graph.arcs[at].bytes_per_second ||
             std::ranges::any_of(flows[at].hops, is_full);
    });
  }
}

}  // namespace

GroupGraph group_graph(const Machine& machine, const std::vector<EndpointId>& sorted) {
  constexpr double typical_bytes = 65536;
  GroupGraph result{graph_without_rates(PairFinder(machine, sorted).find())};
  NeighbourGraph& graph = result.neighbours;
  MpiCostModel costs(machine);
  std::vector<ArcFlow> flows;
  for (const NeighbourGraph::Arc& arc : graph.arcs) {
    Flow flow;
    costs.describe({sorted[arc.peer], sorted[graph.arcs[arc.reverse].peer], 0, typical_bytes}, flow);
    flows.push_back({{flow.hops.begin(), flow.hops.end()}, flow.max_bytes_per_second});
    result.round_seconds += flow.latency_seconds / static_cast<double>(graph.arcs.size()) +
                            send_overhead_seconds(machine.messaging, typical_bytes, false) / graph.members();
  }
  share_links(machine, flows, graph);
  even_out_rates(graph);
  for (const EndpointId host : sorted)
    result.add_seconds_per_byte = std::max(result.add_seconds_per_byte, reduction_seconds(machine, host, 1));
  return result;
}

}  // namespace ringside
