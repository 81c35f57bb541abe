#pragma once

#include <functional>
#include <vector>

#include "hardware/wiring.h"

namespace ringside {

/// Stations and switches, for ways that no formula gives. Where a link leads one way, another leads back.
struct Graph {
  using Edge = GraphEdge;

  int vertices = 0;
  std::function<void(int vertex, std::vector<Edge>& edges)> edges_of;  // appends them
};

/// Of the unit that is being crossed. It refers to both its arguments.
Graph graph_of(const Wiring& wiring, const Crossing& crossing, int vertices);

/// Hops from each vertex to `to`, or -1. With `live`, dead links are left out and the search ends at `from`.
std::vector<int> distances_to(const Crossing& crossing, const Graph& graph, int from, int to, bool live);

/// A number by which static or hashed routing chooses among equally short ways.
inline std::uint64_t choice_at(const Crossing& crossing, int vertex, Routing routing) {
  return routing == Routing::fixed ? crossing.destination : scrambled(crossing.hash + vertex);
}

/// Follows live links down `distances`, choosing among them by `routing`.
void descend(const Crossing& crossing, const Graph& graph, const std::vector<int>& distances, int from,
             Routing routing);

/// Takes a shortest way over live links, or throws the error that names the cut.
void go_around(const Crossing& crossing, const Graph& graph, int from, int to, Routing routing);

/// A route's end, to return to when a way turns out to be blocked.
class RouteMark {
 public:
  explicit RouteMark(const Crossing& crossing)
      : crossing_(crossing), hops_(crossing.route.hops.size()), latency_seconds_(crossing.route.latency_seconds) {}

  /// If a link added since is dead, takes back all that was added.
  bool undo_if_blocked() const;

 private:
  const Crossing& crossing_;
  std::size_t hops_;
  double latency_seconds_;
};

}  // namespace ringside
