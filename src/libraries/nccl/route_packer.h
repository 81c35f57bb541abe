#pragma once

#include <vector>

#include "libraries/nccl/search.h"

namespace ringside {

/// The conditions of one attempt to lay routes.
struct Packing {
  bool ring = true;
  bool across_nodes = false;
  RouteGraph graph;         // its rates, types and flags; not its number of routes
  bool cross_nics = false;  // a route may leave by another NIC than it came by
  bool in_pairs = false;    // and the next one then does the reverse
  int max_routes = 1;
};

/// No more routes than this can fit. It costs no search.
int most_routes_under(const NodePaths& paths, const Packing& packing);

/// As many routes as backtracking finds room for before `steps` have run out. It counts those down.
std::vector<NodeRoute> pack_routes(const NodePaths& paths, const Packing& packing, int& steps);

}  // namespace ringside
