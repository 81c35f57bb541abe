#include "libraries/nccl/ladders.h"

#include <algorithm>

namespace ringside {

std::vector<double> ladder_of(const NcclLibrary& library, bool across_nodes) {
  if (library.generation == GpuGeneration::cdna3) return {rccl_route_gbs, 6, 3, 1.2, 0.24, 0.12};
  const int sm = library.sm();
  std::vector<double> rates;
  const auto add = [&](bool applies, std::initializer_list<double> more) {
    if (applies) rates.insert(rates.end(), more);
  };
  add(across_nodes, {2.4, 1.2, 0.24, 0.12});
  if (sm < 90) {
    add(true, {30, 20, 18, 15, 12, 10, 9, 7, 6, 5, 4, 3});
    add(across_nodes, {48, 28, 24});
    add(!across_nodes, {40});
  } else if (across_nodes) {
    add(true, {48, sm >= 100 && library.since(2, 27) ? 45.1 : 45, 42, 40, 30, 24, 20, 17.5, 15, 12, 6, 3});
    add(library.since(2, 19), {22});
    add(sm >= 100 && library.since(2, 27), {96});
    add(sm >= 100 && library.since(2, 29), {80});
    add(sm >= 100 && library.since(2, 30), {86});
  } else {
    add(true, {60, 40, 30, 24, 20, 12, 6, 3});
    add(library.since(2, 19), {50});
    add(sm < 100, {15});
    add(sm < 100 && library.since(2, 21), {11});
    add(sm >= 100, {90, 80, 70, 45, 19});
    add(sm >= 100 && library.since(2, 27), {18});
  }
  std::sort(rates.rbegin(), rates.rend());
  return rates;
}

double rung_at_most(const std::vector<double>& ladder, double gbs) {
  return *std::find_if(ladder.begin(), ladder.end() - 1, [&](double rate) { return rate <= gbs; });
}

int max_ring_routes(const NcclLibrary& library) {
  return library.since(2, 25) || library.generation == GpuGeneration::cdna3 ? 32 : 16;
}

void double_fast_routes(RouteGraph& graph, const NcclLibrary& library) {
  if (graph.inner_gbs < 25 || (library.sm() > 80 && graph.inner_gbs < 50 && graph.routes > 4)) return;
  const int routes = std::min(2 * graph.routes, max_ring_routes(library));
  if (routes == graph.routes) return;
  graph.routes = routes;
  graph.inner_gbs /= 2;
  graph.network_gbs /= 2;
}

RouteGraph nvls_graph(const NcclLibrary& library, int heads, double switch_gbs, double nic_gbs) {
  const std::vector<double> ladder = ladder_of(library, nic_gbs > 0);
  const double most = switch_gbs / (heads + 1);
  RouteGraph graph{.routes = heads, .inner_gbs = rung_at_most(ladder, nic_gbs > 0 ? std::min(most, nic_gbs) : most)};
  graph.network_gbs = graph.inner_gbs;
  for (auto rate = ladder.rbegin(); rate != ladder.rend() && graph.network_gbs < 2 * graph.inner_gbs; ++rate) {
    if (*rate > graph.network_gbs && (nic_gbs == 0 || *rate <= nic_gbs)) graph.network_gbs = *rate;
  }
  return graph;
}

}  // namespace ringside
