#include "hardware/simgrid/shortest_paths.h"

#include <queue>
#include <tuple>

namespace ringside::simgrid {
namespace {

constexpr std::int32_t endless_cost = INT32_MAX / 2;  // two of them can be added

}  // namespace

void Graph::add_edge(std::uint32_t from, std::uint32_t to, std::size_t cost) {
  for (const std::uint32_t vertex : {from, to}) {
    if (appearance_[vertex] == unreachable) appearance_[vertex] = appeared_++;
  }
  if (from != to) edges_[from].push_back({to, static_cast<std::int32_t>(cost)});
}

std::vector<Predecessors> Graph::floyd() const {
  const std::size_t size = edges_.size();
  std::vector<Predecessors> before(size, Predecessors(size, unreachable));
  std::vector<std::vector<std::int32_t>> costs(size, std::vector<std::int32_t>(size, endless_cost));
  for (std::size_t from = 0; from < size; ++from) {
    costs[from][from] = 0;
    for (const Edge& edge : edges_[from]) {
      costs[from][edge.to] = edge.cost;
      before[from][edge.to] = static_cast<std::uint16_t>(from);
    }
  }
  for (std::size_t pivot = 0; pivot < size; ++pivot) {
    for (std::size_t from = 0; from < size; ++from) {
      const std::int32_t to_pivot = costs[from][pivot];
      // Most members are hosts with one neighbour, and no path leads through those.
      const bool dead_end = edges_[pivot].size() == 1 && edges_[pivot][0].to == before[from][pivot];
      if (to_pivot == endless_cost || dead_end) continue;
      for (std::size_t to = 0; to < size; ++to) {
        if (to_pivot + costs[pivot][to] >= costs[from][to]) continue;
        costs[from][to] = to_pivot + costs[pivot][to];
        before[from][to] = before[pivot][to];
      }
    }
  }
  return before;
}

Predecessors Graph::dijkstra(std::uint32_t source) const {
  Predecessors before(edges_.size(), unreachable);
  std::vector<std::int32_t> costs(edges_.size(), endless_cost);
  using Candidate = std::tuple<std::int32_t, std::uint16_t, std::uint32_t>;  // cost, appearance, vertex
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
  costs[source] = 0;
  queue.emplace(0, appearance_[source], source);
  while (!queue.empty()) {
    const auto [cost, appearance, from] = queue.top();
    queue.pop();
    if (cost > costs[from]) continue;
    for (const Edge& edge : edges_[from]) {
      if (cost + edge.cost >= costs[edge.to]) continue;
      costs[edge.to] = cost + edge.cost;
      before[edge.to] = static_cast<std::uint16_t>(from);
      queue.emplace(costs[edge.to], appearance_[edge.to], edge.to);
    }
  }
  return before;
}

}  // namespace ringside::simgrid
