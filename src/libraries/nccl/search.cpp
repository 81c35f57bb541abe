// NCCL lays several routes of equal rate through a node, and runs two channels on each. It goes down a ladder of rates,
// and at each one loosens its conditions in turn: all routes in one order, then in any; longer paths between GPUs;
// longer paths to NICs; leaving by another NIC. The first attempt to reach the best total wins. Fast routes are then
// doubled, and the rates raised for as long as the routes still fit. Trees must have as many routes as the rings.

#include "libraries/nccl/search.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <set>

#include "libraries/nccl/ladders.h"
#include "libraries/nccl/route_packer.h"

namespace ringside {
namespace {

constexpr int steps_in_one_order = 256;
constexpr int steps_in_any_order = 16384;
constexpr int steps_in_all = 1 << 19;

struct FoundGraph {
  Packing packing;  // its graph has the number of routes too
  std::vector<NodeRoute> routes;
};

class GraphSearch {
 public:
  GraphSearch(const NodePaths& paths, const NcclLibrary& library, const Packing& start, int min_routes)
      : paths_(paths),
        library_(library),
        start_(start),
        min_routes_(min_routes),
        ladder_(ladder_of(library, start.across_nodes)) {
    for (int gpu = 0; gpu < paths.gpu_count(); ++gpu) {
      for (const NodePath& path : paths.between[gpu]) {
        if (path.type == PathType::loc && paths.gpu_count() > 1) continue;
        inner_types_.insert(path.type);
        if (!start.across_nodes) widest_gbs_ = std::max(widest_gbs_, path.gbs);
      }
      for (int nic = 0; start.across_nodes && nic < paths.nic_count(); ++nic) {
        network_types_.insert({paths.to_nic[gpu][nic].type, paths.from_nic[gpu][nic].type});
        widest_gbs_ = std::max(widest_gbs_, paths.to_nic[gpu][nic].gbs);
      }
    }
    if (!start.across_nodes) network_types_ = {PathType::pix};
    // Paths between GPUs may be no worse than the limit for NICs.
    if (start.across_nodes)
      network_types_.insert(inner_types_.upper_bound(*network_types_.begin()), inner_types_.end());
  }

  FoundGraph run() {
    const int gpus = paths_.gpu_count();
    const double total = paths_.gpu_gbs * (start_.ring || gpus == 1 ? 1 : gpus / (gpus - 1.0));
    for (const double rate : ladder_) {
      if (rate != ladder_.back() && (rate > widest_gbs_ || rate * min_routes_ > total)) continue;
      if (is_finished() || (found() && rate <= 0.49 * best().network_gbs)) break;
      try_rate(rate);
    }
    if (!found()) return fallback();
    const bool doubles_first = library_.since(2, 19);
    if (doubles_first) double_routes();
    if (doubles_first || !start_.ring) climb();
    if (!doubles_first) double_routes();
    return best_;
  }

 private:
  const RouteGraph& best() const { return best_.packing.graph; }
  bool found() const { return best().routes > 0; }
  bool is_finished() const {
    return best().routes >= start_.max_routes || best().total_gbs() >= paths_.gpu_gbs || (steps_left_ < 0 && found());
  }

  void try_rate(double rate) {
    Packing packing = start_;
    packing.graph.inner_gbs = packing.graph.network_gbs = rate;
    try_types(packing);
    if (packing.cross_nics || library_.cross_nic == 0 || !packing.across_nodes || paths_.nic_count() == 1) return;
    packing.cross_nics = true;
    packing.in_pairs = packing.ring && library_.since(2, 23);
    try_types(packing);
  }

  void try_types(Packing packing) {
    RouteGraph& graph = packing.graph;
    for (const PathType network : network_types_) {
      if (found() && network > std::max(best().network_type, PathType::pxn) && network != *network_types_.begin())
        break;
      for (const PathType inner : inner_types_) {
        const bool too_far = (packing.across_nodes && inner > network) || (found() && inner > best().inner_type);
        if (too_far && inner != *inner_types_.begin()) break;
        graph.inner_type = inner;
        graph.network_type = network;
        try_orders(packing);
        if (packing.ring || library_.sm() < 90 || graph.plain_tree) continue;
        graph.plain_tree = true;
        try_orders(packing);
        graph.plain_tree = false;
      }
    }
  }

  void try_orders(Packing packing) {
    const bool one_order_only =
        paths_.cpu == CpuKind::amd && packing.graph.inner_type == PathType::sys && library_.since(2, 19);
    // Up to 2.19, crossing had to gain this much.
    const double handicap = packing.cross_nics && !best_.packing.cross_nics && !library_.since(2, 20) ? 1.15 : 1;
    for (const bool same : {true, false}) {
      if (is_finished() || (!same && one_order_only)) return;
      packing.graph.same_order = same;
      attempt(packing, handicap * best().total_gbs());
    }
  }

  bool attempt(Packing packing, double gbs_to_beat) {
    const auto wins = [&](int routes) {
      return routes >= min_routes_ && routes * packing.graph.inner_gbs > gbs_to_beat + 1e-6;
    };
    if (!wins(most_routes_under(paths_, packing))) return false;
    const int allowed = packing.graph.same_order ? steps_in_one_order : steps_in_any_order;
    int steps = allowed;
    std::vector<NodeRoute> routes = pack_routes(paths_, packing, steps);
    steps_left_ -= allowed - steps;
    packing.graph.routes = static_cast<int>(routes.size());
    if (!wins(packing.graph.routes)) return false;
    best_ = {packing, std::move(routes)};
    return true;
  }

  void double_routes() {
    if (!start_.ring) return;
    double_fast_routes(best_.packing.graph, library_);
    for (std::size_t at = 0; std::ssize(best_.routes) < best().routes; ++at) best_.routes.push_back(best_.routes[at]);
  }

  /// A ring raises both rates; a tree only that between GPUs, up to about twice the other.
  void climb() {
    min_routes_ = best().routes;
    for (auto rate = ladder_.rbegin(); rate != ladder_.rend(); ++rate) {
      if (*rate <= best().inner_gbs) continue;
      if (!start_.ring && best().inner_gbs >= 2 * best().network_gbs) return;
      Packing packing = best_.packing;
      packing.graph.inner_gbs = *rate;
      if (start_.ring) packing.graph.network_gbs = *rate;
      if (!attempt(packing, best().total_gbs())) return;
    }
  }

  FoundGraph fallback() const {
    constexpr double token_gbs = 0.1;
    NodeRoute route{.order = std::vector<int>(paths_.gpu_count())};
    std::iota(route.order.begin(), route.order.end(), 0);
    return {{.graph = {1, token_gbs, token_gbs, PathType::sys, PathType::sys}}, {route}};
  }

  const NodePaths& paths_;
  const NcclLibrary& library_;
  Packing start_;
  int min_routes_;
  std::vector<double> ladder_;
  std::set<PathType> inner_types_;
  std::set<PathType> network_types_;
  double widest_gbs_ = 0;
  int steps_left_ = steps_in_all;
  FoundGraph best_;
};

/// Whether NVLink joins the GPUs into exactly two sets of several. One ring would use the way between them only once
/// in each direction.
bool has_two_nvlink_islands(const NodePaths& paths) {
  std::map<int, int> sizes;
  std::vector<int> islands(paths.gpu_count());
  for (int gpu = 0; gpu < paths.gpu_count(); ++gpu) {
    int first = 0;
    while (paths.between[gpu][first].type > PathType::nvl) ++first;
    ++sizes[islands[gpu] = first == gpu ? gpu : islands[first]];
  }
  return sizes.size() == 2 && sizes.begin()->second > 1 && sizes.rbegin()->second > 1;
}

/// On one node every GPU; across nodes those that serve one of the nearest NICs.
RouteGraph find_heads(const NodePaths& paths, bool across_nodes, const NcclLibrary& library, std::vector<int>& heads) {
  PathType nearest = PathType::sys;
  double nic_gbs = 0;
  const auto path_of_nic = [&](int nic) -> const NodePath& { return paths.from_nic[paths.nic_gpus[nic]][nic]; };
  for (int nic = 0; nic < paths.nic_count(); ++nic) nearest = std::min(nearest, path_of_nic(nic).type);
  for (int gpu = 0; gpu < paths.gpu_count(); ++gpu) {
    bool has_nic = false;
    for (int nic = 0; across_nodes && nic < paths.nic_count(); ++nic) {
      if (paths.nic_gpus[nic] != gpu || path_of_nic(nic).type > std::max(nearest, PathType::pxb)) continue;
      has_nic = true;
      nic_gbs = std::max(nic_gbs, path_of_nic(nic).gbs);
    }
    if (has_nic || !across_nodes) heads.push_back(gpu);
  }
  return nvls_graph(library, static_cast<int>(heads.size()), paths.gpu_gbs, nic_gbs);
}

RouteSearch search_paths(const NodePaths& paths, bool across_nodes, const NcclLibrary& library) {
  Packing packing{
      .across_nodes = across_nodes, .cross_nics = library.cross_nic == 1, .max_routes = max_ring_routes(library)};
  if (library.generation == GpuGeneration::cdna3) {
    packing.max_routes = static_cast<int>(std::clamp<double>(paths.gpu_gbs / rccl_route_gbs, 1, packing.max_routes));
  }
  const int min_rings = library.since(2, 26) && has_two_nvlink_islands(paths) ? 2 : 1;
  FoundGraph ring = GraphSearch(paths, library, packing, std::min(min_rings, packing.max_routes)).run();
  packing.ring = false;
  packing.graph.plain_tree = paths.gpu_count() == 1;
  packing.max_routes = ring.packing.graph.routes;
  FoundGraph tree = GraphSearch(paths, library, packing, packing.max_routes).run();

  RouteSearch search{ring.packing.graph, tree.packing.graph};
  std::set<int> nics;
  for (const NodeRoute& route : ring.routes) nics.insert(route.nic_in);
  search.nics_in_use = across_nodes ? static_cast<int>(nics.size()) : 0;
  NodeRoutes routes{std::move(ring.routes), std::move(tree.routes)};
  search.nvls = find_heads(paths, across_nodes, library, routes.heads);
  search.routes = std::make_shared<const NodeRoutes>(std::move(routes));
  return search;
}

/// All that a search depends on.
std::vector<double> search_key(const NodeGraph& graph, std::span<const int> gpus, bool across_nodes,
                               const NcclLibrary& library) {
  std::vector<double> key = graph.nvlinks;
  const auto add = [&](auto... values) { key.insert(key.end(), {static_cast<double>(values)...}); };
  for (const NodeGraph::Device& device : graph.devices) add(device.kind, device.parent, device.bytes_per_second);
  for (const int gpu : gpus) add(gpu, graph.gpus[gpu]);
  key.insert(key.end(), graph.nics.begin(), graph.nics.end());
  add(graph.devices.size(), gpus.size(), graph.nics.size(), graph.cpu, graph.pcie_bytes_per_second,
      graph.c2c_bytes_per_second, graph.nic_bytes_per_second, graph.nvswitch_bytes_per_second, graph.p2p,
      graph.gpudirect, across_nodes, library.generation, library.sm(), library.version, library.pxn, library.gpudirect,
      library.cross_nic, library.p2p_level.has_value(), library.p2p_level.value_or(PathType::loc),
      library.gdr_level.value_or(PathType::p2c));
  return key;
}

}  // namespace

RouteSearch search_routes(const NodeGraph& graph, std::span<const int> gpus, bool across_nodes,
                          const NcclLibrary& library) {
  // Fitting and diagnosis build thousands of machines with the same node.
  constexpr std::size_t max_remembered = 1024;
  static std::mutex mutex;
  static std::map<std::vector<double>, RouteSearch> remembered;
  std::vector<double> key = search_key(graph, gpus, across_nodes, library);
  {
    const std::lock_guard lock(mutex);
    if (const auto found = remembered.find(key); found != remembered.end()) return found->second;
  }
  RouteSearch search = search_paths(find_paths(graph, gpus, library), across_nodes, library);
  const std::lock_guard lock(mutex);
  if (remembered.size() >= max_remembered) remembered.clear();
  remembered.emplace(std::move(key), search);
  return search;
}

}  // namespace ringside
