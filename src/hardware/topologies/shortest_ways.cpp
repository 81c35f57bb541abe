// Where the ways of fewest hops fork, spread routing splits a message in proportion to what each branch can carry up to
// the vertex at which all of them meet again. What lies beyond is common to all branches, and so has no say. Links in
// series carry what the slowest does, and branches side by side their sum. Among equal links every split is even.

#include "hardware/topologies/shortest_ways.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/append.h"
#include "hardware/topologies/graph.h"

namespace ringside {
namespace {

constexpr std::uint16_t unreached = UINT16_MAX;

}  // namespace

ShortestWays::ShortestWays(Arcs all, Routing routing)
    : arcs(std::move(all)), routing_(routing), destinations_(arcs.size()) {
  std::optional<double> first;
  for (const std::vector<Arc>& own : arcs) {
    for (const Arc& arc : own) {
      if (!first) first = arc.weight;
      if (routing == Routing::spread && arc.weight != *first) splits_evenly_ = false;
    }
  }
}

bool ShortestWays::joins(int from, int to) const { return destination_of(to).hops[from] != unreached; }

bool ShortestWays::route(const Crossing& crossing, int from, int to) const {
  const Destination& destination = destination_of(to);
  if (destination.hops[from] == unreached) return false;
  for (int at = follow_only_way(crossing, destination, from); at != to;)
    at = follow_only_way(crossing, destination, follow_fork(crossing, destination, at));
  return true;
}

void ShortestWays::ways_to(const Crossing& crossing, int to, std::vector<Forwarding>& ways) const {
  Destination destination;
  const std::vector<int> order = search(to, destination);
  std::vector<Branch> branches;
  for (auto vertex = order.rbegin(); *vertex != to; ++vertex) {
    const double total = list_taken(crossing, destination, *vertex, branches);
    for (const auto& [arc, weight] : branches)
      append(ways, {*vertex, arc->to, crossing.link(arc->link, 0), weight / total, arc->latency_seconds});
  }
}

/// Fills in all but the only arcs, and gives the vertices that have a way, nearest first.
std::vector<int> ShortestWays::search(int to, Destination& destination) const {
  std::vector<std::uint16_t>& hops = destination.hops;
  hops.assign(arcs.size(), unreached);
  hops[to] = 0;
  std::vector<int> order;
  order.reserve(arcs.size());
  order.push_back(to);
  for (std::size_t next = 0; next < order.size(); ++next) {
    const int vertex = order[next];
    for (const Arc& arc : arcs[vertex]) {
      if (hops[arc.to] != unreached) continue;
      hops[arc.to] = static_cast<std::uint16_t>(hops[vertex] + 1);
      append(order, int{arc.to});
    }
  }
  if (splits_evenly_) return order;
  destination.meetings.resize(arcs.size());
  destination.widths.resize(arcs.size());
  std::vector<Branch> branches;
  for (auto vertex = order.begin() + 1; vertex != order.end(); ++vertex) {
    list_closer(destination, *vertex, branches);
    int meeting = branches.front().arc->to;
    for (const Branch& branch : branches) {
      for (int other = branch.arc->to; other != meeting;) {
        int& farther = hops[other] > hops[meeting] ? other : meeting;
        farther = destination.meetings[farther];
      }
    }
    destination.meetings[*vertex] = static_cast<std::uint16_t>(meeting);
    destination.widths[*vertex] = weigh(destination, *vertex, branches);
  }
  return order;
}

const ShortestWays::Destination& ShortestWays::destination_of(int vertex) const {
  Destination& destination = destinations_[vertex];
  if (destination.known) return destination;
  const std::lock_guard lock(mutex_);
  if (destination.known) return destination;
  destination.only_arcs.assign(arcs.size(), Destination::no_only_arc);
  std::vector<Branch> branches;
  for (const int from : search(vertex, destination)) {
    list_closer(destination, from, branches);
    if (branches.size() == 1 && branches.front().arc - arcs[from].data() < Destination::no_only_arc)
      destination.only_arcs[from] = static_cast<std::uint8_t>(branches.front().arc - arcs[from].data());
  }
  destination.known = true;
  return destination;
}

/// The arcs that lead a hop closer, along the first axis that has any.
void ShortestWays::list_closer(const Destination& destination, int vertex, std::vector<Branch>& branches) const {
  branches.clear();
  for (const Arc& arc : arcs[vertex]) {
    if (!branches.empty() && arc.axis != branches.front().arc->axis) break;
    if (destination.hops[arc.to] + 1 == destination.hops[vertex]) append(branches, {&arc});
  }
}

/// Those of them that the routing takes. Gives the sum of their weights.
double ShortestWays::list_taken(const Crossing& crossing, const Destination& destination, int vertex,
                                std::vector<Branch>& branches) const {
  list_closer(destination, vertex, branches);
  if (routing_ != Routing::spread) branches = {branches[choice_at(crossing, vertex, routing_) % branches.size()]};
  return splits_evenly_ ? static_cast<double>(branches.size()) : weigh(destination, vertex, branches);
}

double ShortestWays::weigh(const Destination& destination, int vertex, std::vector<Branch>& branches) {
  double total = 0;
  for (auto& [arc, weight] : branches) {
    weight = arc->weight;
    for (int at = arc->to; at != destination.meetings[vertex]; at = destination.meetings[at])
      weight = std::min(weight, destination.widths[at]);
    total += weight;
  }
  return total;
}

/// Goes on while there is no choice, and gives the vertex that it reached.
int ShortestWays::follow_only_way(const Crossing& crossing, const Destination& destination, int vertex) const {
  while (destination.only_arcs[vertex] != Destination::no_only_arc) {
    const Arc& arc = arcs[vertex][destination.only_arcs[vertex]];
    append(crossing.route.hops, {crossing.link(arc.link, 0), crossing.share});
    crossing.route.latency_seconds += arc.latency_seconds;
    vertex = arc.to;
  }
  return vertex;
}

/// Goes on until all parts of the message meet again, and gives that vertex.
int ShortestWays::follow_fork(const Crossing& crossing, const Destination& destination, int from) const {
  struct Portion {
    int vertex = 0;
    double share = 0;
  };
  struct Scratch {
    std::vector<Portion> portions;
    std::vector<Branch> branches;
    std::vector<std::uint32_t> places;  // of each vertex among those, or left over from another message
  };
  thread_local Scratch scratch;
  auto& [portions, branches, places] = scratch;
  if (places.size() < arcs.size()) places.resize(arcs.size());
  portions.assign(1, {from, crossing.share});
  std::size_t at = 0;
  do {
    double latency_seconds = 0;
    for (const std::size_t end = portions.size(); at < end; ++at) {
      const double share_per_weight =
          portions[at].share / list_taken(crossing, destination, portions[at].vertex, branches);
      for (const auto& [arc, weight] : branches) {
        append(crossing.route.hops, {crossing.link(arc->link, 0), weight * share_per_weight});
        latency_seconds = std::max(latency_seconds, arc->latency_seconds);
        std::uint32_t& place = places[arc->to];
        if (place >= portions.size() || portions[place].vertex != arc->to) {
          place = static_cast<std::uint32_t>(portions.size());
          append(portions, {arc->to, 0});
        }
        portions[place].share += weight * share_per_weight;
      }
    }
    crossing.route.latency_seconds += latency_seconds;
  } while (at + 1 < portions.size());
  return portions.back().vertex;
}

}  // namespace ringside
