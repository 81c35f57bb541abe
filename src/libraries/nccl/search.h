#pragma once

#include <memory>
#include <span>

#include "hardware/node/paths.h"
#include "schedules/nccl/layout.h"

namespace ringside {

/// Routes of equal rate through a node, as a log's "Pattern" line gives them.
struct RouteGraph {
  int routes = 0;
  double inner_gbs = 0;  // of one route, between GPUs
  double network_gbs = 0;
  PathType inner_type = PathType::nvl;  // the worst that the routes may use
  PathType network_type = PathType::pix;
  bool same_order = true;   // all routes visit the GPUs alike
  bool plain_tree = false;  // a tree's first GPU has all of its network traffic

  double total_gbs() const { return routes * inner_gbs; }
};

struct RouteSearch {
  RouteGraph ring;
  RouteGraph tree;
  RouteGraph nvls;                           // a route for each head
  std::shared_ptr<const NodeRoutes> routes;  // null where they are the layout's regular ones
  int nics_in_use = 0;                       // by the rings
};

/// NCCL's search among these GPUs of a node. Results are remembered. It is safe to use from several threads.
RouteSearch search_routes(const NodeGraph& graph, std::span<const int> gpus, bool across_nodes,
                          const NcclLibrary& library);

/// Nominal rates in GB/s.
struct NodeRates {
  double nvlink = 0;  // to the switch, or between two directly linked GPUs
  double nic = 0;     // of one GPU's NICs
};

/// For the layout's regular routes, which serve where a search would not find its way: in a rack of NVLink, and in a
/// full mesh of more than four GPUs. RCCL has tables of them for any full mesh.
RouteSearch count_regular_routes(const NcclLayout& layout, const NodeRates& rates, const NcclLibrary& library);

}  // namespace ringside
