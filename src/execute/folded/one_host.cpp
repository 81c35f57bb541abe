// Times a job by following the members of one host. In algorithms such as bruck and direct, rank r sends to r + d
// whatever r is, so what a host receives is what it sends, and its own sends can stand in for its neighbours'. Hosts
// are only nearly alike, which keeps fold_alike from merging them:
//
// - On a torus, hosts that send to all others do so in a slightly different order, since ranks run on from the end of
//   one row to the start of the next. The first host's routes are taken, and wrapped onto its own links.
// - In a fabric, some are nearer the edge of their switch than others. For each distance between hosts, each class of
//   links gets the load of its busiest link, and a message gets the mean latency or the longest. The true time
//   lies between the two.
//
// Hosts drift apart because they differ, and one host can't show that. A few neighbouring hosts can: they form a ring
// of their own, in which a message keeps its true latency and its true load on the trunks.

#include "execute/folded/one_host.h"

#include <algorithm>
#include <array>
#include <map>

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

/// What happens when every host sends to the one that is some distance further on.
struct ShiftTraffic {
  std::vector<double> busiest_loads;  // by class of links
  double mean_latency_seconds = 0;
  double max_latency_seconds = 0;
};

std::size_t class_number_of(const Machine& machine, LinkId link) {
  return static_cast<std::size_t>(class_of(machine, link) - machine.link_classes.data());
}

ShiftTraffic traffic_of_shift(const Machine& machine, EndpointId distance) {
  throw_if_cancelled();
  const auto hosts = static_cast<EndpointId>(machine.hosts.size());
  MpiCostModel costs(machine);
  Flow flow;
  ShiftTraffic traffic;
  std::vector<double> loads(machine.links.size());
  for (EndpointId host = 0; host < hosts; ++host) {
    costs.describe({host, (host + distance) % hosts}, flow);
    traffic.mean_latency_seconds += flow.latency_seconds;
    traffic.max_latency_seconds = std::max(traffic.max_latency_seconds, flow.latency_seconds);
    for (const Hop& hop : flow.hops) loads[hop.link] += hop.share;
  }
  traffic.mean_latency_seconds /= hosts;
  for (const LinkClass& some : machine.link_classes) {
    const auto first = loads.begin() + some.first;
    traffic.busiest_loads.push_back(some.count == 0 ? 0 : *std::max_element(first, first + some.count));
  }
  return traffic;
}

/// One link for each of the machine's classes, with the capacity of `size`.
AlikeClasses links_by_class(const Machine& machine, double size) {
  AlikeClasses links;
  for (const LinkClass& some : machine.link_classes) {
    links.class_of.insert(links.class_of.end(), some.count, next_place(links.examples));
    links.examples.push_back(some.first);
    links.sizes.push_back(size);
  }
  return links;
}

/// Gives each way the load and the latency that it has when every host sends over its distance.
void load_by_all_hosts(const Machine& machine, MessageGraph& graph) {
  // The same latencies, added up in another order.
  constexpr double rounding_seconds = 1e-15;
  graph.links = links_by_class(machine, static_cast<double>(machine.hosts.size()));
  graph.hops.clear();
  for (MessageGraph::Way& way : graph.ways) {
    const ShiftTraffic traffic = traffic_of_shift(machine, way.example.destination);
    way.max_added_seconds = traffic.max_latency_seconds - way.latency_seconds;
    const bool varies = traffic.max_latency_seconds - traffic.mean_latency_seconds > rounding_seconds;
    way.mean_added_seconds = varies ? traffic.mean_latency_seconds - way.latency_seconds : way.max_added_seconds;
    way.hops.first = next_place(graph.hops);
    for (LinkId link = 0; link < traffic.busiest_loads.size(); ++link) {
      if (traffic.busiest_loads[link] > 0) graph.hops.push_back({link, traffic.busiest_loads[link]});
    }
    way.hops.end = next_place(graph.hops);
  }
}

bool belongs_to_hosts(const LinkClass& links) {
  using enum LinkClass::Role;
  return links.role == memory || links.role == access || links.role == nic;
}

/// Leads each way into the own links of the host that stands for its destination, and over trunks that are loaded as
/// when every host sends over its distance.
void wrap_onto_first_hosts(const Machine& machine, EndpointId followed, MessageGraph& graph) {
  const auto hosts = static_cast<EndpointId>(machine.hosts.size());
  graph.links = links_by_class(machine, followed);
  std::vector<LinkId> own_links;  // by class, the first host's first
  for (const LinkClass& some : machine.link_classes) {
    own_links.push_back(next_place(graph.links.examples));
    for (LinkId link = 0; belongs_to_hosts(some) && link < some.count / hosts * followed; ++link)
      graph.links.examples.push_back(some.first + link);
  }
  graph.links.sizes.resize(graph.links.examples.size(), 1);
  std::map<EndpointId, ShiftTraffic> shifts;
  std::vector<Hop> hops;
  for (MessageGraph::Way& way : graph.ways) {
    const EndpointId source = way.example.source;
    const EndpointId distance = (way.example.destination + hosts - source) % hosts;
    const std::uint32_t first = next_place(hops);
    for (const Hop& hop : items_in(graph.hops, way.hops)) {
      const std::size_t number = class_number_of(machine, hop.link);
      const LinkClass& some = machine.link_classes[number];
      if (!belongs_to_hosts(some)) continue;
      const LinkId per_host = some.count / hosts;
      const LinkId place = hop.link - some.first;
      const EndpointId owner = place / per_host == source ? source : (source + distance) % followed;
      hops.push_back({own_links[number] + owner * per_host + place % per_host, hop.share});
    }
    if (!shifts.contains(distance)) shifts[distance] = traffic_of_shift(machine, distance);
    const std::vector<double>& loads = shifts[distance].busiest_loads;
    for (LinkId link = 0; link < loads.size(); ++link) {
      if (loads[link] > 0 && !belongs_to_hosts(machine.link_classes[link])) hops.push_back({link, loads[link]});
    }
    way.hops = {first, next_place(hops)};
  }
  graph.hops = std::move(hops);
  for (MessageGraph::Connection& connection : graph.connections) connection.copies = 1;
}

/// 0 unless the plans are one that fills the hosts of a healthy machine in order, and each member does as the first.
int members_on_like_hosts(const Machine& machine, const std::vector<CollectivePlan>& plans) {
  const CollectivePlan& plan = plans.front();
  const int members = plan.call.members;
  const int per_host = members / static_cast<int>(machine.hosts.size());
  if (machine.shape.levels.size() != 1 || !machine.healthy() || plans.size() > 1 || plan.lanes > 1 || per_host == 0)
    return 0;
  for (int member = 0; member < std::ssize(plan.endpoints); ++member) {
    if (member >= members || plan.endpoints[member] != static_cast<EndpointId>(member / per_host)) return 0;
  }
  return is_same_for_all_members(plan) ? per_host : 0;
}

}  // namespace

bool is_same_for_all_members(const CollectivePlan& plan) {
  const int members = plan.call.members;
  return std::ranges::all_of(std::array{1, members / 2, members - 1},
                             [&](int other) { return does_as_first_member(plan, other % members); });
}

std::optional<MessageGraph> read_one_host(const Machine& machine, const std::vector<CollectivePlan>& plans) {
  constexpr double max_routes = 1e7;  // about two seconds
  const int per_host = members_on_like_hosts(machine, plans);
  if (per_host == 0 || !(is_whole_torus(machine) || loads_vary_smoothly(machine))) return std::nullopt;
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

int hosts_that_show_drift(const Machine& machine, const std::vector<CollectivePlan>& plans) {
  // Chosen against exact runs of pairwise on 1,280 to 4,096 ranks. More rounds gain more than more hosts do.
  constexpr int least_hosts = 6;
  constexpr int least_members = 512;
  constexpr int most_hosts = 20'000;  // each round routes a message from every one
  if (std::ssize(machine.hosts) > most_hosts) return 0;
  const int per_host = members_on_like_hosts(machine, plans);
  if (per_host == 0 || !loads_vary_smoothly(machine)) return 0;
  const int hosts = std::max(least_hosts, least_members / per_host);
  return 2 * hosts < std::ssize(machine.hosts) ? hosts : 0;
}

std::optional<MessageGraph> read_first_hosts(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                             int hosts) {
  const int per_host = plans.front().call.members / static_cast<int>(machine.hosts.size());
  std::optional<MessageGraph> graph = read_message_graph(machine, plans, hosts * per_host);
  if (graph) wrap_onto_first_hosts(machine, hosts, *graph);
  return graph;
}

}  // namespace ringside
