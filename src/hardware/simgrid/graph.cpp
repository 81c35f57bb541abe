#include "hardware/simgrid/graph.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace ringside::simgrid {
namespace {

// Floyd takes cubic time, and both take square memory.
constexpr std::size_t max_floyd_members = 4096;
constexpr std::size_t max_dijkstra_members = 16384;

std::uint64_t member_pair(std::uint32_t from, std::uint32_t to) { return std::uint64_t{from} << 32 | to; }

}  // namespace

GraphZone::GraphZone(std::string id, Routing routing, std::vector<std::string> member_names, LinkId loopback)
    : id_(std::move(id)), routing_(routing), member_names_(std::move(member_names)), loopback_(loopback) {
  if (routing != Routing::floyd && routing != Routing::dijkstra) return;
  const std::size_t members = member_names_.size();
  const std::size_t most = routing == Routing::floyd ? max_floyd_members : max_dijkstra_members;
  if (members > most) {
    throw InputError(text("zone {} has {}, but the limit of its routing is {}; split it into zones or clusters",
                          in_quotes(id_), counted(members, "member"), with_commas(most)));
  }
  graph_ = Graph(members);
  found_ = std::vector<std::once_flag>(members);
  predecessors_.resize(members);
}

void GraphZone::declare(DeclaredRoute route) {
  if (routing_ == Routing::none)
    throw InputError(text("zone {} has routing None, so it takes no route", in_quotes(id_)));
  if (find(route.from, route.to) != nullptr) {
    throw InputError(text("there is already a route from {} to {}; routes are symmetrical unless they say otherwise",
                          in_quotes(member_names_[route.from]), in_quotes(member_names_[route.to])));
  }
  if (routing_ != Routing::full) graph_.add_edge(route.from, route.to, route.links.size());
  joins_zones_ |= route.gateways.source.zone != route.gateways.destination.zone;
  const std::uint64_t key = member_pair(route.from, route.to);
  routes_.emplace(key, std::move(route));
}

bool GraphZone::complete(std::uint32_t number, std::uint32_t a, std::uint32_t b) {
  const std::size_t before = routes_.size();
  for (const auto& [from, to] : {std::pair(a, b), std::pair(b, a)}) {
    if (from != to && find(from, to) == nullptr) declare({from, to, {{number, from}, {number, to}}});
  }
  return routes_.size() > before;
}

const DeclaredRoute* GraphZone::find(std::uint32_t from, std::uint32_t to) const {
  const auto found = routes_.find(member_pair(from, to));
  return found == routes_.end() ? nullptr : &found->second;
}

const Predecessors& GraphZone::predecessors(std::uint32_t from) const {
  if (routing_ == Routing::floyd) {
    std::call_once(found_[0], [&] { predecessors_ = graph_.floyd(); });
  } else {
    std::call_once(found_[from], [&] { predecessors_[from] = graph_.dijkstra(from); });
  }
  return predecessors_[from];
}

Gateways GraphZone::chain(const Predecessors& before, std::uint32_t from, std::uint32_t to, const Walk& walk) const {
  const DeclaredRoute& last = *find(before[to], to);
  Gateways gateways = last.gateways;
  if (last.from != from) {
    const Gateways earlier = chain(before, from, last.from, walk);
    if (earlier.destination != gateways.source) walk.platform.connect(earlier.destination, gateways.source, walk);
    gateways.source = earlier.source;
  }
  for (const LinkId link : last.links) walk.cross(link);
  return gateways;
}

/// SimGrid's Dijkstra starts at the destination, and puts each link before all that the route has so far.
void GraphZone::chain_backwards(const Predecessors& before, std::uint32_t from, std::uint32_t to,
                                const Walk& walk) const {
  std::vector<Hop>& hops = walk.route.hops;
  const std::size_t start = hops.size();
  for (; to != from; to = before[to]) {
    for (const LinkId link : find(before[to], to)->links) walk.cross(link);
  }
  std::reverse(hops.begin() + start, hops.end());
  std::rotate(hops.begin() + walk.first_hop, hops.begin() + start, hops.end());
}

Gateways GraphZone::route(std::uint32_t from, std::uint32_t to, const Walk& walk) const {
  if (routing_ == Routing::none) throw InputError(text("zone {} has routing None", in_quotes(id_)));
  if (routing_ == Routing::full || from == to) {
    if (const DeclaredRoute* declared = find(from, to)) {
      for (const LinkId link : declared->links) walk.cross(link);
      return declared->gateways;
    }
    if (from == to) {
      walk.cross(loopback_);
      return {};
    }
  } else if (const Predecessors& before = predecessors(from); before[to] != unreachable) {
    if (routing_ == Routing::floyd || joins_zones_) return chain(before, from, to, walk);
    chain_backwards(before, from, to, walk);
    return {};
  }
  throw InputError(text("zone {} has none from {} to {}", in_quotes(id_), in_quotes(member_names_[from]),
                        in_quotes(member_names_[to])));
}

}  // namespace ringside::simgrid
