// NCCL searches a node's links for several routes of equal rate, and runs two channels on each. The nodes here are
// regular, so the search's outcome is computed: of the rates that NCCL tries, the one at which whole routes carry the
// most over the NVLinks or, across nodes, the fastest that a NIC can carry.

#include "libraries/nccl/search.h"

#include <algorithm>

#include "schedules/nccl/pipeline.h"

namespace ringside {
namespace {

constexpr int max_routes = 16;
constexpr auto route_rates = std::to_array<double>({96, 90, 80, 60, 48, 40, 30, 24, 20, 15, 12, 10, 6, 3, 1.2});

double rate_at_most(double limit) {
  const auto* const found =
      std::find_if(route_rates.begin(), route_rates.end(), [&](double rate) { return rate <= limit; });
  return found == route_rates.end() ? limit : *found;
}

/// Equally many on each link.
int routes_over(int links, double link_rate, double route_rate) {
  const int max_per_link = max_routes / links;
  return links * static_cast<int>(std::min<double>(link_rate / route_rate, max_per_link));
}

/// The most bandwidth in all, with the fastest routes that give it.
RouteSearch pack_node(double link_rate, int links, double top_rate) {
  RouteSearch best{.routes = std::min(links, max_routes), .rate = rate_at_most(std::min(link_rate, top_rate))};
  for (const double rate : route_rates) {
    const int routes = routes_over(links, link_rate, rate);
    if (rate <= top_rate && routes * rate > best.routes * best.rate) best = {routes, rate};
  }
  return best;
}

RouteSearch pack_nics(double nic_rate, int nics, double top_rate) {
  const double rate = rate_at_most(std::min(nic_rate, top_rate));
  return {routes_over(nics, nic_rate, rate), rate};
}

}  // namespace

const GenerationFigures& figures_of(GpuGeneration generation) {
  static constexpr auto figures = std::to_array<GenerationFigures>({
      {0.8, 40, 48, {26.5, 18.5, 10}, {20, 20, 20}, 20, 39},
      {0.801, 40, 48, {24, 23.6, 17.8}, {20, 20, 20}, 20, 87.7},
      {0.824, 60, 48, {38.7, 41.4, 36}, {36.7, 36.7, 29}, 36.7, 141},
      {0.802, 90, 96, {70, 42.8, 24}, {55.6, 31.67, 20}, 40, 282},
      // RCCL's own tables are not modelled: these are Hopper's, with two routes to each xGMI link.
      {0.76, 24, 48, {38.7, 41.4, 36}, {36.7, 36.7, 29}, 36.7, 141},
  });
  return figures[static_cast<std::size_t>(generation)];
}

RouteSearch search_routes(const NcclLayout& layout, GpuGeneration generation, const NodeRates& rates) {
  const GenerationFigures& figures = figures_of(generation);
  const int gpus = layout.gpus_per_node();
  const int links = layout.direct_links ? std::max(1, gpus - 1) : 1;
  const double link_rate = rates.nvlink * figures.assumed_share;
  const bool alone = layout.node_count() == 1;

  RouteSearch search;
  if (alone) {
    search = pack_node(link_rate, links, figures.top_inner_rate);
  } else {
    // A route crosses g - 1 of the NVLinks of a node's g GPUs.
    const int nics = std::min(layout.nics_per_node(), max_routes);
    const double through_node = gpus > 1 ? link_rate * links * gpus / (gpus - 1) / nics : rates.nic;
    search = pack_nics(std::min(rates.nic, through_node), nics, figures.top_network_rate);
  }
  const bool after_ampere = generation >= GpuGeneration::hopper;
  if (search.rate >= 25 && !(after_ampere && search.rate < 50 && search.routes > 4) &&
      search.routes <= max_routes / 2) {
    search.routes *= 2;
    search.rate /= 2;
  }
  search.channels = 2 * search.routes;
  if (after_ampere && !alone && search.rate > 45 && search.channels < 16) search.channels *= 2;

  const double spare = gpus > 1 ? link_rate * links / search.routes : 2 * search.rate;
  search.tree_inner_rate = alone ? search.rate : std::clamp(spare, search.rate, 2 * search.rate);
  // Each head's part crosses every GPU's NVLink, and that of the head twice.
  search.nvls_inner_rate = rate_at_most(std::min(link_rate / (nvls_heads(layout) + 1), figures.top_inner_rate));
  return search;
}

}  // namespace ringside
