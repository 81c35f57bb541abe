#include "hardware/level_graph.h"

#include <algorithm>

#include "hardware/hierarchy.h"

namespace ringside {
namespace {

const Hierarchy::Layer& layer_of(const Machine& machine, int level) {
  return dynamic_cast<const Hierarchy&>(*machine.topology).layers.at(level);
}

}  // namespace

bool is_graph(const Level& level) {
  using enum LevelKind;
  constexpr int max_full_members = 32;
  return level.kind == ring || level.kind == mesh || level.kind == torus || level.kind == links ||
         (level.kind == full && level.members <= max_full_members);
}

std::optional<int> outermost_graph_spanned(const Shape& shape, const std::vector<EndpointId>& hosts) {
  for (int index = static_cast<int>(shape.levels.size()) - 1; index >= 0; --index) {
    const Level& level = shape.levels[index];
    const auto member_of = [&](EndpointId host) { return host / level.hosts_per_member % level.members; };
    const auto lies_apart = [&](EndpointId host) { return member_of(host) != member_of(hosts.front()); };
    if (is_graph(level) && std::any_of(hosts.begin(), hosts.end(), lies_apart)) return index;
  }
  return std::nullopt;
}

std::vector<GraphEdge> live_edges(const Machine& machine, int level, int unit, int vertex) {
  Route unused;
  const Crossing crossing{.machine = machine, .route = unused, .unit = unit};
  std::vector<GraphEdge> edges;
  layer_of(machine, level).wiring->edges_of(crossing, vertex, edges);
  std::erase_if(edges, [&](const GraphEdge& edge) { return !crossing.alive(edge.link); });
  return edges;
}

bool ways_to_host(const Machine& machine, EndpointId host, std::vector<Forwarding>& ways) {
  const auto* whole = dynamic_cast<const Hierarchy*>(machine.topology.get());
  if (whole == nullptr || whole->layers.size() != 1 || whole->layers[0].ports || !whole->node_links.empty())
    return false;
  Route unused;
  return whole->layers[0].wiring->ways_to({.machine = machine, .route = unused, .destination = host},
                                          static_cast<int>(host), ways);
}

std::optional<int> gateway_of(const Machine& machine, int level) { return layer_of(machine, level).gateway; }

}  // namespace ringside
