// A route comes in by a NIC, visits every GPU, and leaves by a NIC; within one node a ring closes on itself. Each leg
// reserves the route's rate on the links of its path. Routes are laid one after the other, and where the next finds no
// room, earlier choices are undone.

#include "libraries/nccl/route_packer.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace ringside {
namespace {

constexpr double rate_rounding = 1e-3;

/// The GPUs with the widest path from the NIC, and of those the nearest.
std::vector<int> entry_gpus(const NodePaths& paths, int nic) {
  const auto rank = [&](int gpu) {
    const NodePath& path = paths.from_nic[gpu][nic];
    return std::tuple(-path.gbs, path.type, path.uses.size());
  };
  std::vector<int> gpus = {paths.nic_gpus[nic]};
  for (int gpu = 0; gpu < paths.gpu_count(); ++gpu) {
    if (rank(gpu) < rank(gpus.front())) gpus.clear();
    if (gpus.empty() || (gpu != gpus.front() && rank(gpu) == rank(gpus.front()))) gpus.push_back(gpu);
  }
  return gpus;
}

class RoutePacker {
 public:
  RoutePacker(const NodePaths& paths, const Packing& packing, int& steps)
      : paths_(paths),
        packing_(packing),
        graph_(packing.graph),
        steps_(steps),
        gpus_(paths.gpu_count()),
        enough_(most_routes_under(paths, packing)),
        room_(paths.link_gbs) {
    for (int nic = 0; packing.across_nodes && nic < paths.nic_count(); ++nic) {
      entries_.push_back(entry_gpus(paths, nic));
      if (entry_path(nic).type <= graph_.network_type) nics_.push_back(nic);
    }
    std::stable_sort(nics_.begin(), nics_.end(), [&](int a, int b) { return entry_path(a).type < entry_path(b).type; });
    for (int gpu = 0; gpu < gpus_; ++gpu) successors_.push_back(successors_of(gpu));
  }

  std::vector<NodeRoute> pack() {
    start_route();
    return std::move(best_);
  }

 private:
  const NodePath& entry_path(int nic) const { return paths_.from_nic[entries_[nic].front()][nic]; }
  bool is_done() const { return steps_ <= 0 || std::ssize(best_) >= enough_; }

  /// On a switch all orders are alike, so only a GPU's two neighbours are tried. Otherwise the widest path is first.
  std::vector<int> successors_of(int gpu) const {
    std::vector<int> next;
    for (int step = 1; step < gpus_; ++step) {
      const int other = (gpu + step) % gpus_;
      const bool allowed = paths_.between[gpu][other].type <= graph_.inner_type &&
                           (packing_.ring || paths_.between[other][gpu].type <= graph_.inner_type);
      if (allowed && (!paths_.nvswitch || step == 1 || step == gpus_ - 1)) next.push_back(other);
    }
    if (paths_.nvswitch && packing_.ring && packing_.across_nodes) std::reverse(next.begin(), next.end());
    const auto rank = [&](int other) {
      return std::pair(-paths_.between[gpu][other].gbs, paths_.between[gpu][other].uses.size());
    };
    std::stable_sort(next.begin(), next.end(), [&](int a, int b) { return rank(a) < rank(b); });
    return next;
  }

  /// Goes on with the path reserved, if it has room.
  template <typename Continue>
  void along(const NodePath& path, double gbs, const Continue& go_on) {
    const auto fits = [&](const NodePath::Use& use) { return room_[use.link] + rate_rounding >= gbs * use.factor; };
    if (is_done() || !std::all_of(path.uses.begin(), path.uses.end(), fits)) return;
    for (const NodePath::Use& use : path.uses) room_[use.link] -= gbs * use.factor;
    go_on();
    for (const NodePath::Use& use : path.uses) room_[use.link] += gbs * use.factor;
  }

  /// The order that this route must repeat, if any.
  const std::vector<int>* model() const {
    return graph_.same_order && laid_.size() > 1 ? &laid_.front().order : nullptr;
  }
  const NodeRoute* partner() const {
    return packing_.in_pairs && laid_.size() % 2 == 0 ? &laid_[laid_.size() - 2] : nullptr;
  }

  void start_route() {
    if (laid_.size() > best_.size()) best_ = laid_;
    laid_.emplace_back();
    if (!packing_.across_nodes) {
      // A closed ring may as well begin at the first GPU.
      for (int gpu = 0; gpu < (packing_.ring ? 1 : gpus_) && !is_done(); ++gpu) {
        if (model() == nullptr || model()->front() == gpu) visit(gpu, 0);
      }
    }
    for (std::size_t turn = 0; turn < nics_.size() && !is_done(); ++turn) {
      const int nic = nics_[(laid_.size() - 1 + turn) % nics_.size()];
      if (partner() == nullptr || partner()->nic_out == nic) enter_by(nic);
    }
    laid_.pop_back();
  }

  void enter_by(int nic) {
    laid_.back().nic_in = nic;
    std::vector<int> firsts = model() != nullptr ? std::vector{model()->front()} : entries_[nic];
    if (laid_.size() == 1 && !paths_.nvswitch && std::count(firsts.begin(), firsts.end(), 0) == 0) firsts.push_back(0);
    for (const int gpu : firsts) {
      const NodePath& path = paths_.from_nic[gpu][nic];
      if (path.type <= graph_.network_type) along(path, graph_.network_gbs, [&] { visit(gpu, 0); });
    }
  }

  void visit(int gpu, std::uint64_t seen) {
    --steps_;
    seen |= std::uint64_t{1} << gpu;
    laid_.back().order.push_back(gpu);
    const auto visited = static_cast<int>(laid_.back().order.size());
    // A ring leaves from its last GPU; a plain tree from its first; a balanced tree half from each of the first two.
    const bool leaves = packing_.ring ? visited == gpus_ : visited <= (graph_.plain_tree ? 1 : 2);
    packing_.across_nodes&& leaves ? leave(gpu, seen) : go_on_from(gpu, seen);
    laid_.back().order.pop_back();
  }

  void leave(int gpu, std::uint64_t seen) {
    const bool halves = !packing_.ring && !graph_.plain_tree;
    const bool second_half = halves && laid_.back().order.size() == 2;
    const int usual = second_half            ? laid_.back().nic_out
                      : partner() != nullptr ? partner()->nic_in
                                             : laid_.back().nic_in;
    const auto leave_by = [&](int nic) {
      const NodePath& path = paths_.to_nic[gpu][nic];
      if (path.type > graph_.network_type) return;
      if (!packing_.ring && paths_.from_nic[gpu][nic].type > graph_.network_type) return;
      laid_.back().nic_out = nic;
      along(path, graph_.network_gbs / (halves ? 2 : 1), [&] { go_on_from(gpu, seen); });
    };
    leave_by(usual);
    if (!packing_.cross_nics || graph_.plain_tree || second_half || partner() != nullptr) return;
    for (const int nic : nics_) {
      if (nic != usual) leave_by(nic);
    }
  }

  void go_on_from(int gpu, std::uint64_t seen) {
    const std::size_t visited = laid_.back().order.size();
    if (std::cmp_equal(visited, gpus_)) {
      if (!packing_.ring || packing_.across_nodes) return start_route();
      const NodePath& closing = paths_.between[gpu][laid_.back().order.front()];
      if (closing.type <= graph_.inner_type) along(closing, graph_.inner_gbs, [&] { start_route(); });
      return;
    }
    for (const int next : successors_[gpu]) {
      if ((seen >> next & 1) != 0 || (model() != nullptr && (*model())[visited] != next)) continue;
      if (can_still_leave(seen | std::uint64_t{1} << next, visited + 1))
        along(paths_.between[gpu][next], graph_.inner_gbs, [&] { visit(next, seen); });
    }
  }

  /// Whether a ring has a GPU left by which it can end.
  bool can_still_leave(std::uint64_t seen, std::size_t visited) const {
    if (!packing_.ring || !packing_.across_nodes || std::cmp_equal(visited, gpus_)) return true;
    if (packing_.cross_nics && partner() == nullptr) return true;
    const int nic = partner() != nullptr ? partner()->nic_in : laid_.back().nic_in;
    for (int gpu = 0; gpu < gpus_; ++gpu) {
      if ((seen >> gpu & 1) == 0 && paths_.to_nic[gpu][nic].type <= graph_.network_type) return true;
    }
    return false;
  }

  const NodePaths& paths_;
  const Packing& packing_;
  const RouteGraph& graph_;
  int& steps_;
  int gpus_;
  int enough_;
  std::vector<double> room_;                  // by link
  std::vector<int> nics_;                     // those within the limit, nearest first
  std::vector<std::vector<int>> entries_;     // by NIC
  std::vector<std::vector<int>> successors_;  // by GPU
  std::vector<NodeRoute> laid_;               // the last is under way
  std::vector<NodeRoute> best_;
};

}  // namespace

int most_routes_under(const NodePaths& paths, const Packing& packing) {
  const RouteGraph& graph = packing.graph;
  const auto fitting = [&](int link, double gbs) {
    return static_cast<int>(std::min<double>(packing.max_routes, (paths.link_gbs[link] + rate_rounding) / gbs));
  };
  const int gpus = paths.gpu_count();
  // Each hop takes the first link of its path.
  std::vector<int> counted;
  const auto room_on_first = [&](const NodePath& path, double gbs) {
    const int link = path.uses.front().link;
    if (path.gbs + rate_rounding < gbs || std::count(counted.begin(), counted.end(), link) > 0) return 0;
    counted.push_back(link);
    return fitting(link, gbs);
  };
  int hops = 0;
  for (const std::vector<NodePath>& row : paths.between) {
    for (const NodePath& path : row)
      hops += path.type == PathType::loc || path.type > graph.inner_type ? 0 : room_on_first(path, graph.inner_gbs);
  }
  const int hops_in_route = packing.ring && !packing.across_nodes ? gpus : gpus - 1;
  const int most = std::min(packing.max_routes, gpus > 1 ? hops / hops_in_route : packing.max_routes);
  if (!packing.across_nodes) return most;
  int entries = 0;
  for (int nic = 0; nic < paths.nic_count(); ++nic) {
    double widest = 0;
    for (const std::vector<NodePath>& row : paths.from_nic)
      widest = std::max(widest, row[nic].type <= graph.network_type ? row[nic].gbs : 0);
    entries += static_cast<int>(std::min<double>(most, (widest + rate_rounding) / graph.network_gbs));
  }
  return std::min(most, entries);
}

std::vector<NodeRoute> pack_routes(const NodePaths& paths, const Packing& packing, int& steps) {
  return RoutePacker(paths, packing, steps).pack();
}

}  // namespace ringside
