// In a grid, the opposite sides of a square run along the same dimension. So the cables are put into classes by joining
// the opposite sides of every cycle of four. In a mesh or torus a class is then one slice of parallel cables, and two
// slices belong to one dimension if they meet at a member without making a square there.

#include "hardware/topologies/grid_axes.h"

#include <algorithm>
#include <cstddef>
#include <map>

#include "core/disjoint_sets.h"

namespace ringside {
namespace {

/// At each vertex, the cable to each neighbour.
using CablesByNeighbour = std::vector<std::map<int, int>>;

/// Looks at two cables of `corner`, which lead to `a` and `b`. False if they lie in more than one square.
bool join_at_corner(const CablesByNeighbour& cables, int corner, int a, int b, DisjointSets& axes) {
  int squares = 0;
  for (const auto& [opposite, from_a] : cables[a]) {
    const auto from_b = cables[b].find(opposite);
    if (opposite == corner || from_b == cables[b].end()) continue;
    axes.join(cables[corner].at(a), from_b->second);
    axes.join(cables[corner].at(b), from_a);
    ++squares;
  }
  if (squares == 0) axes.join(cables[corner].at(a), cables[corner].at(b));
  return squares <= 1;
}

}  // namespace

std::vector<int> grid_axes(int vertices, const std::vector<CableEnds>& cables) {
  constexpr std::size_t max_neighbours = 16;
  CablesByNeighbour by_neighbour(vertices);
  DisjointSets sets(cables.size());
  for (int cable = 0; cable < static_cast<int>(cables.size()); ++cable) {
    const auto [first, second] = cables[cable];
    sets.join(cable, by_neighbour[first].emplace(second, cable).first->second);
    by_neighbour[second].emplace(first, cable);
    if (std::max(by_neighbour[first].size(), by_neighbour[second].size()) > max_neighbours) return {};
  }
  for (int corner = 0; corner < vertices; ++corner) {
    for (const auto& a : by_neighbour[corner]) {
      for (const auto& b : by_neighbour[corner]) {
        if (a.first < b.first && !join_at_corner(by_neighbour, corner, a.first, b.first, sets)) return {};
      }
    }
  }
  std::map<std::size_t, int> numbers;
  std::vector<int> axes(cables.size());
  for (std::size_t cable = 0; cable < cables.size(); ++cable) {
    axes[cable] = numbers.emplace(sets.leader_of(cable), static_cast<int>(numbers.size())).first->second;
  }
  return numbers.size() > 1 ? axes : std::vector<int>();
}

}  // namespace ringside
