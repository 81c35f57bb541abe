#pragma once

#include <cstdint>
#include <vector>

namespace ringside::simgrid {

/// For each vertex, the one before it on the shortest path from one source.
using Predecessors = std::vector<std::uint16_t>;
constexpr std::uint16_t unreachable = UINT16_MAX;

/// A directed graph of fewer than 65,535 vertices. Both searches break ties as SimGrid's do.
class Graph {
 public:
  explicit Graph(std::size_t vertices = 0) : edges_(vertices), appearance_(vertices, unreachable) {}

  void add_edge(std::uint32_t from, std::uint32_t to, std::size_t cost);

  /// By source. Of equal paths, the one through the earliest vertices wins.
  std::vector<Predecessors> floyd() const;
  /// Of equally distant vertices, the one that appeared first in an edge is settled first.
  Predecessors dijkstra(std::uint32_t source) const;

 private:
  struct Edge {
    std::uint32_t to = 0;
    std::int32_t cost = 0;
  };

  std::vector<std::vector<Edge>> edges_;  // by the vertex that they leave
  std::vector<std::uint16_t> appearance_;
  std::uint16_t appeared_ = 0;
};

}  // namespace ringside::simgrid
