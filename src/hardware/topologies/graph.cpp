#include "hardware/topologies/graph.h"

#include <algorithm>
#include <map>

namespace ringside {

Graph graph_of(const Wiring& wiring, const Crossing& crossing, int vertices) {
  return {vertices, [&](int vertex, std::vector<Graph::Edge>& edges) { wiring.edges_of(crossing, vertex, edges); }};
}

std::vector<int> distances_to(const Crossing& crossing, const Graph& graph, int from, int to, bool live) {
  std::vector<int> distances(graph.vertices, -1);
  std::vector<int> queue = {to};
  std::vector<Graph::Edge> edges;
  distances[to] = 0;
  for (std::size_t next = 0; next < queue.size() && (!live || distances[from] < 0); ++next) {
    edges.clear();
    graph.edges_of(queue[next], edges);
    for (const Graph::Edge& edge : edges) {
      if (distances[edge.to] >= 0 || (live && !crossing.alive(edge.link))) continue;
      distances[edge.to] = distances[queue[next]] + 1;
      queue.push_back(edge.to);
    }
  }
  return distances;
}

void descend(const Crossing& crossing, const Graph& graph, const std::vector<int>& distances, int from,
             Routing routing) {
  std::map<int, double> shares = {{from, crossing.share}};
  std::vector<Graph::Edge> edges;
  for (int distance = distances[from]; distance > 0; --distance) {
    std::map<int, double> next;
    double latency_seconds = 0;
    for (const auto& [vertex, share] : shares) {
      edges.clear();
      graph.edges_of(vertex, edges);
      std::erase_if(edges, [&](const Graph::Edge& edge) {
        return distances[edge.to] != distance - 1 || !crossing.alive(edge.link);
      });
      if (routing != Routing::spread) edges = {edges[choice_at(crossing, vertex, routing) % edges.size()]};
      for (const Graph::Edge& edge : edges) {
        crossing.route.hops.push_back({edge.link, share / edges.size()});
        next[edge.to] += share / edges.size();
        latency_seconds = std::max(latency_seconds, crossing.machine.links[edge.link].latency_seconds);
      }
    }
    crossing.route.latency_seconds += latency_seconds;
    shares = std::move(next);
  }
}

void go_around(const Crossing& crossing, const Graph& graph, int from, int to, Routing routing) {
  const std::vector<int> distances = distances_to(crossing, graph, from, to, true);
  if (distances[from] >= 0) return descend(crossing, graph, distances, from, routing);
  std::vector<Graph::Edge> edges;
  for (int vertex = 0; vertex < graph.vertices; ++vertex) {
    if (distances[vertex] >= 0) graph.edges_of(vertex, edges);
  }
  std::vector<LinkId> cut;
  for (const Graph::Edge& edge : edges) {
    if (distances[edge.to] < 0) cut.push_back(edge.link);
  }
  crossing.cut_by(cut);
}

bool RouteMark::undo_if_blocked() const {
  std::vector<Hop>& hops = crossing_.route.hops;
  const auto alive = [&](const Hop& hop) { return crossing_.alive(hop.link); };
  if (crossing_.machine.faulty_links.empty() || std::all_of(hops.begin() + hops_, hops.end(), alive)) return false;
  hops.resize(hops_);
  crossing_.route.latency_seconds = latency_seconds_;
  return true;
}

}  // namespace ringside
