// Times a job by following the members of one host. In algorithms such as bruck and direct, rank r sends to r + d
// whatever r is, so what a host receives is what it sends, and its own sends can stand in for its neighbours'. Hosts
// are only nearly alike, which keeps fold_alike from merging them:
//
// - On a torus, hosts that send to all others do so in a slightly different order, since ranks run on from the end of
// one
//   row to the start of the next. The first host's routes are taken, and wrapped onto its own links.
// - In a fabric, some are nearer the edge of their switch than others. For each distance between hosts, each class of
//   links gets the load of its busiest link, and a message gets the mean latency or the longest. The true time
//   lies between the two.

#include "execute/folded/one_host.h"

#include <algorithm>
#include <array>

#include "core/cancel.h"
#include "execute/folded/sampling.h"
#include "libraries/mpi/costs.h"

namespace ringside {
namespace {

/// Of links, where each host has `count / hosts` consecutive ones of each class.
AlikeClasses links_by_place_at_host(const Machine& machine) {
  AlikeClasses links;
  for (const LinkClass& some : machine.link_classes) {
    const auto per_host = static_cast<LinkId>(some.count / machine.hosts.size());
    const std::uint32_t first = next_place(links.examples);
    for (LinkId link = 0; link < some.count; ++link) links.class_of.push_back(first + link % per_host);
    for (LinkId link = some.count - per_host; link < some.count; ++link) links.examples.push_back(some.first + link);
  }
  links.sizes.assign(links.examples.size(), static_cast<double>(machine.hosts.size()));
  return links;
}

bool is_whole_torus(const Machine& machine) {
  const Level& level = machine.shape.levels.front();
  const auto is_per_host = [&](const LinkClass& links) { return links.count % machine.hosts.size() == 0; };
  return (level.kind == LevelKind::torus || level.kind == LevelKind::ring) && level.routing != Routing::hashed &&
         level.members == std::ssize(machine.hosts) &&
         std::all_of(machine.link_classes.begin(), machine.link_classes.end(), is_per_host);
}

/// Whether `other` does as member 0, with each peer as much further on as it is itself.
bool does_as_first_member(const CollectivePlan& plan, int other) {
  const auto is_shifted = [&](const Transfer& a, const Transfer& b) {
    return a.direction == b.direction && a.bytes == b.bytes && (a.peer + other) % plan.call.members == b.peer;
  };
  Step first;
  Step second;
  for (std::int64_t number = 0;; number += first.repeat) {
    first.clear();
    second.clear();
    const bool goes_on = plan.schedule(plan.call, {0, 0, number}, first);
    if (goes_on != plan.schedule(plan.call, {other, 0, number}, second) || first.repeat != second.repeat ||
        !std::ranges::equal(first.transfers, second.transfers, is_shifted))
      return false;
    if (!goes_on) return true;
  }
}

/// Gives each way the load and the latency that it has when every host sends over its distance.
void load_by_all_hosts(const Machine& machine, MessageGraph& graph) {
  const auto hosts = static_cast<EndpointId>(machine.hosts.size());
  graph.links = {};
  for (const LinkClass& some : machine.link_classes) {
    graph.links.class_of.insert(graph.links.class_of.end(), some.count, next_place(graph.links.examples));
    graph.links.examples.push_back(some.first);
    graph.links.sizes.push_back(hosts);
  }
  graph.hops.clear();
  MpiCostModel costs(machine);
  Flow flow;
  for (MessageGraph::Way& way : graph.ways) {
    throw_if_cancelled();
    std::vector<double> loads(machine.links.size());
    std::vector<double> busiest(graph.links.examples.size());
    for (EndpointId host = 0; host < hosts; ++host) {
      costs.describe({host, (host + way.example.destination) % hosts}, flow);
      way.mean_added_seconds += (flow.latency_seconds - way.latency_seconds) / hosts;
      way.max_added_seconds = std::max(way.max_added_seconds, flow.latency_seconds - way.latency_seconds);
      for (const Hop& hop : flow.hops) {
        double& most = busiest[graph.links.class_of[hop.link]];
        most = std::max(most, loads[hop.link] += hop.share);
      }
    }
    way.hops.first = next_place(graph.hops);
    for (LinkId link = 0; link < busiest.size(); ++link) {
      if (busiest[link] > 0) graph.hops.push_back({link, busiest[link]});
    }
    way.hops.end = next_place(graph.hops);
  }
}

}  // namespace

bool is_same_for_all_members(const CollectivePlan& plan) {
  const int members = plan.call.members;
  return std::ranges::all_of(std::array{1, members / 2, members - 1},
                             [&](int other) { return does_as_first_member(plan, other % members); });
}

std::optional<MessageGraph> read_one_host(const Machine& machine, const std::vector<CollectivePlan>& plans) {
  constexpr double max_routes = 1e7;  // about two seconds
  const CollectivePlan& plan = plans.front();
  const int members = plan.call.members;
  const int per_host = members / static_cast<int>(machine.hosts.size());
  if (machine.shape.levels.size() != 1 || !machine.healthy() || plans.size() > 1 || plan.lanes > 1 || per_host == 0 ||
      !(is_whole_torus(machine) || loads_vary_smoothly(machine)))
    return std::nullopt;
  for (int member = 0; member < std::ssize(plan.endpoints); ++member) {
    if (member >= members || plan.endpoints[member] != static_cast<EndpointId>(member / per_host)) return std::nullopt;
  }
  if (!is_same_for_all_members(plan)) return std::nullopt;
  std::optional<MessageGraph> graph = read_message_graph(machine, plans, per_host);
  if (!graph) return graph;
  if (is_whole_torus(machine)) {
    // To only some others, the first host's routes may be shorter or longer than most hosts'.
    if (graph->ways.size() + 1 < machine.hosts.size()) return std::nullopt;
    graph->links = links_by_place_at_host(machine);
    return with_hops_over_classes(machine, std::move(*graph));
  }
  if (static_cast<double>(graph->ways.size() * machine.hosts.size()) > max_routes) return std::nullopt;
  load_by_all_hosts(machine, *graph);
  return graph;
}

}  // namespace ringside
