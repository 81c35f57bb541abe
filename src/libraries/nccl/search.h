#pragma once

#include <array>

#include "hardware/nccl.h"
#include "schedules/nccl/layout.h"

namespace ringside {

/// What NCCL's source (2.27 to 2.30) assumes of a generation of GPUs. Rates are in GB/s.
struct GenerationFigures {
  double assumed_share = 1;   // of an NVLink's nominal rate
  double top_inner_rate = 0;  // the fastest route that the search tries within a node
  double top_network_rate = 0;
  // By the number of nodes: one, two, more.
  std::array<double, 3> tree_cap{};  // per route, as are the next two
  std::array<double, 3> tree_ll128_cap{};
  double ring_ll128_cap = 0;
  double ll_cap = 0;  // in total, on one node
};

const GenerationFigures& figures_of(GpuGeneration generation);

/// Nominal rates in GB/s.
struct NodeRates {
  double nvlink = 0;  // to the switch, or between two directly linked GPUs
  double nic = 0;     // of one GPU's NICs
};

/// The outcome of NCCL's search for routes of equal rate. Rates are in GB/s.
struct RouteSearch {
  int routes = 1;
  double rate = 0;
  double tree_inner_rate = 0;  // of a tree's route within the node
  double nvls_inner_rate = 0;  // per head
  int channels = 2;
};

RouteSearch search_routes(const NcclLayout& layout, GpuGeneration generation, const NodeRates& rates);

}  // namespace ringside
