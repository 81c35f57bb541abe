// Regular routes load all links of a node alike, so their number and rate can be computed: the rate at which whole
// routes carry the most over the NVLinks or, across nodes, the fastest that a NIC can carry.

#include <algorithm>

#include "libraries/nccl/ladders.h"
#include "schedules/nccl/pipeline.h"

namespace ringside {
namespace {

/// Equally many on each link.
int routes_over(int links, double link_gbs, double route_gbs, int max_routes) {
  const int per_link = static_cast<int>(std::min<double>(link_gbs / route_gbs, std::max(1, max_routes / links)));
  return std::min(max_routes, links * std::max(1, per_link));
}

}  // namespace

RouteSearch count_regular_routes(const NcclLayout& layout, const NodeRates& rates, const NcclLibrary& library) {
  const int gpus = layout.gpus_per_node();
  const int links = layout.direct_links ? std::max(1, gpus - 1) : 1;
  const double link_gbs = assumed_nvlink_gbs(library, rates.nvlink * 1e9);
  const bool alone = layout.node_count() == 1;
  const std::vector<double> ladder = ladder_of(library, !alone);
  const int max_routes = max_ring_routes(library);

  RouteSearch search;
  RouteGraph& ring = search.ring;
  if (alone) {
    for (const double rate : ladder) {
      const int routes = routes_over(links, link_gbs, rate, max_routes);
      if ((rate <= link_gbs || rate == ladder.back()) && routes * rate > ring.total_gbs()) ring = {routes, rate};
    }
  } else {
    // A route crosses g - 1 of the NVLinks of a node's g GPUs.
    const double through_node = gpus > 1 ? link_gbs * links * gpus / (gpus - 1) : rates.nic;
    const int filling = std::max(1, static_cast<int>(through_node / rung_at_most(ladder, rates.nic)));
    const int nics = search.nics_in_use = std::min({layout.nics_per_node(), max_routes, std::max(filling, 16)});
    const double gbs = std::min(rates.nic, through_node / nics);
    ring.inner_gbs = rung_at_most(ladder, gbs);
    ring.routes = routes_over(nics, gbs, ring.inner_gbs, max_routes);
    if (library.generation == GpuGeneration::cdna3 && gpus > 1) {
      // RCCL lays no more routes than it would within the node, but equally many on each NIC.
      const int within = routes_over(links, link_gbs, ring.inner_gbs, max_routes);
      ring.routes = std::min(ring.routes, (within + nics - 1) / nics * nics);
    }
  }
  ring.network_gbs = ring.inner_gbs;
  double_fast_routes(ring, library);
  ring.same_order = alone ? !layout.direct_links || gpus < 3 : std::min(ring.routes, layout.nics_per_node()) == 1;

  search.tree = ring;
  const double spare = gpus > 1 ? link_gbs * links / ring.routes : 2 * ring.inner_gbs;
  if (!alone) search.tree.inner_gbs = std::clamp(spare, ring.inner_gbs, 2 * ring.inner_gbs);
  search.tree.plain_tree = !alone && (library.sm() >= 90 || gpus == 1);
  search.nvls = nvls_graph(library, nvls_heads(layout), link_gbs, alone ? 0 : rates.nic);
  return search;
}

}  // namespace ringside
