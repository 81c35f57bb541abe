// NCCL gives each pair of devices one path, with a type that says what it crosses and a rate that is a cautious part of
// its narrowest link. The type decides whether the two may reach each other directly: P2P between GPUs, and GPUDirect
// RDMA between a GPU and a NIC. Otherwise the data is staged in host memory, and so travels up to the CPU and back.

#include "hardware/node/paths.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/disjoint_sets.h"
#include "core/error.h"

namespace ringside {
namespace {

double assumed_pcie_gbs(double bytes_per_second) {
  return std::round(bytes_per_second / pcie3_bytes_per_second * 1200) / 100;
}

double assumed_socket_gbs(CpuKind cpu, const NcclLibrary& library) {
  using enum CpuKind;
  if (cpu == amd && !library.since(2, 19)) return std::numeric_limits<double>::infinity();
  if ((cpu == sapphire_rapids || cpu == emerald_rapids) && !library.since(2, 26)) cpu = skylake;
  return std::to_array<double>({6, 10, 22, 40, 16, 6, 32}).at(static_cast<std::size_t>(cpu));
}

class PathFinder {
 public:
  PathFinder(const NodeGraph& graph, std::span<const int> gpus, const NcclLibrary& library)
      : graph_(graph), gpus_(gpus), library_(library), count_(static_cast<int>(gpus.size())) {}

  NodePaths find() {
    rate_links();
    for (int gpu = 0; gpu < count_; ++gpu) {
      for (auto* table : {&paths_.between, &paths_.to_nic, &paths_.from_nic}) table->emplace_back();
      for (int other = 0; other < count_; ++other) paths_.between[gpu].push_back(between(gpu, other));
      for (int nic = 0; nic < graph_.nic_count(); ++nic) {
        paths_.to_nic[gpu].push_back(with_nic(gpu, nic, true));
        paths_.from_nic[gpu].push_back(with_nic(gpu, nic, false));
      }
    }
    NodeGraph in_use = graph_;
    in_use.gpus.clear();
    for (int gpu = 0; gpu < count_; ++gpu) in_use.gpus.push_back(device(gpu));
    paths_.nic_gpus = nic_owners(in_use);
    for (int gpu = 0; gpu < count_ && library_.pxn; ++gpu) {
      for (int nic = 0; nic < graph_.nic_count(); ++nic) try_pxn(gpu, nic);
    }
    return std::move(paths_);
  }

 private:
  int device(int gpu) const { return graph_.gpus[gpus_[gpu]]; }
  int new_link(double gbs) {
    paths_.link_gbs.push_back(gbs);
    return static_cast<int>(paths_.link_gbs.size()) - 1;
  }

  /// Link 2d leads up from device d, and link 2d + 1 down to it.
  void rate_links() {
    for (int at = 0; at < std::ssize(graph_.devices); ++at) {
      const bool coherent = graph_.devices[at].kind == NodeGraph::Kind::gpu && graph_.c2c_bytes_per_second > 0;
      paths_.link_gbs.insert(paths_.link_gbs.end(), 2,
                             coherent ? graph_.uplink(at) / 1e9 : assumed_pcie_gbs(graph_.uplink(at)));
    }
    paths_.cpu = graph_.cpu;
    paths_.nic_gbs = graph_.nic_bytes_per_second / 1e9;
    paths_.nvswitch = graph_.nvswitch_bytes_per_second > 0;
    const double to_switch = assumed_nvlink_gbs(library_, graph_.nvswitch_bytes_per_second);
    first_port_ = static_cast<int>(paths_.link_gbs.size());
    paths_.link_gbs.insert(paths_.link_gbs.end(), 2 * graph_.nics.size(), paths_.nic_gbs);
    first_switch_link_ = static_cast<int>(paths_.link_gbs.size());
    paths_.link_gbs.insert(paths_.link_gbs.end(), 2 * gpus_.size(), to_switch);
    first_nvlink_ = static_cast<int>(paths_.link_gbs.size());
    for (int from = 0; from < count_; ++from) {
      double total = to_switch;
      for (int to = 0; to < count_; ++to)
        total += paths_.link_gbs[new_link(assumed_nvlink_gbs(library_, graph_.nvlink(gpus_[from], gpus_[to])))];
      paths_.gpu_gbs = std::max({paths_.gpu_gbs, total, paths_.link_gbs[2 * device(from)]});
    }
  }

  int socket_link(int from, int to) {
    for (const auto& [source, target, link] : socket_links_) {
      if (source == from && target == to) return link;
    }
    return socket_links_.emplace_back(std::array{from, to, new_link(assumed_socket_gbs(graph_.cpu, library_))})[2];
  }

  NodePath along(PathType type, const std::vector<int>& links) const {
    NodePath path{.type = type, .gbs = std::numeric_limits<double>::infinity()};
    for (const int link : links) {
      path.uses.push_back({link});
      path.gbs = std::min(path.gbs, paths_.link_gbs[link]);
    }
    return path;
  }

  PathType pcie_type(int from, int to) const {
    const int common = graph_.common_parent(from, to);
    if (common < 0) return PathType::sys;
    if (graph_.devices[common].kind == NodeGraph::Kind::cpu) return PathType::phb;
    const auto is_beneath = [&](int leaf) {
      const NodeGraph::Device& above = graph_.devices[graph_.devices[leaf].parent];
      return (above.kind == NodeGraph::Kind::card ? above.parent : graph_.devices[leaf].parent) == common;
    };
    return is_beneath(from) && is_beneath(to) ? PathType::pix : PathType::pxb;
  }

  NodePath over_pcie(int from, int to, PathType type, bool staged) {
    std::vector<int> links;
    for (const PcieStep& step : pcie_steps(graph_, from, to, staged)) {
      links.push_back(step.other_cpu >= 0 ? socket_link(step.device, step.other_cpu)
                                          : 2 * step.device + (step.upwards ? 0 : 1));
    }
    NodePath path = along(staged ? std::max(type, PathType::phb) : type, links);
    path.staged = staged;
    // Intel's root complex cuts a GPU's writes into short packets.
    if (path.type == PathType::phb && graph_.cpu < CpuKind::amd && graph_.devices[from].kind == NodeGraph::Kind::gpu) {
      for (NodePath::Use& use : path.uses) use.factor = 1.2;
    }
    return path;
  }

  PathType p2p_level() const {
    if (library_.p2p_level) return *library_.p2p_level;
    const bool anywhere = graph_.cpu == CpuKind::amd && (count_ <= 2 || !library_.since(2, 23));
    return anywhere || library_.generation == GpuGeneration::cdna3 ? PathType::sys : PathType::pxb;
  }

  std::optional<NodePath> over_nvlink(int from, int to) const {
    const auto link = [&](int a, int b) { return first_nvlink_ + a * count_ + b; };
    if (paths_.link_gbs[link(from, to)] > 0) return along(PathType::nvl, {link(from, to)});
    if (paths_.nvswitch) return along(PathType::nvl, {first_switch_link_ + 2 * from, first_switch_link_ + 2 * to + 1});
    std::optional<NodePath> best;
    for (int relay = 0; relay < count_; ++relay) {
      NodePath path = along(PathType::nvb, {link(from, relay), link(relay, to)});
      path.relay = relay;
      if (path.gbs > (best ? best->gbs : 0)) best = std::move(path);
    }
    return best;
  }

  NodePath between(int from, int to) {
    if (from == to) return along(PathType::loc, {});
    const std::optional<NodePath> linked = over_nvlink(from, to);
    if (linked && linked->type <= p2p_level()) return *linked;
    const PathType type = pcie_type(device(from), device(to));
    return over_pcie(device(from), device(to), type, linked || !graph_.p2p || type > p2p_level());
  }

  NodePath with_nic(int gpu, int nic, bool sending) {
    const int port = graph_.nics[nic];
    PathType type = pcie_type(device(gpu), port);
    if (type == PathType::phb && graph_.c2c_bytes_per_second > 0 && library_.since(2, 27)) type = PathType::p2c;
    const bool direct = graph_.gpudirect && library_.gpudirect && type <= library_.gdr_level.value_or(PathType::p2c);
    NodePath path = sending ? over_pcie(device(gpu), port, type, !direct) : over_pcie(port, device(gpu), type, !direct);
    path.uses.push_back({first_port_ + 2 * nic + (sending ? 0 : 1)});
    path.gbs = std::min(path.gbs, paths_.nic_gbs);
    if (library_.sm() >= 80) return path;
    // Older GPUs answer what they receive on the way back, and are read by a NIC only if NVLink carries the rest.
    if (!sending) path.uses.push_back({2 * device(gpu), 1.0 / 8});
    const auto is_linked = [](const NodePath& other) { return other.type == PathType::nvl; };
    if (sending && count_ > 1 && std::none_of(paths_.between[gpu].begin(), paths_.between[gpu].end(), is_linked))
      path.staged = true;
    return path;
  }

  void try_pxn(int gpu, int nic) {
    const int relay = paths_.nic_gpus[nic];
    const NodePath& first = paths_.between[gpu][relay];
    const NodePath& second = paths_.to_nic[relay][nic];
    NodePath& path = paths_.to_nic[gpu][nic];
    if (first.type != PathType::nvl || second.type > (library_.since(2, 28) ? PathType::p2c : PathType::pxb)) return;
    if (second.gbs <= path.gbs && path.type <= PathType::pxn) return;
    path = {PathType::pxn, std::min(first.gbs, second.gbs), false, relay, first.uses};
    path.uses.insert(path.uses.end(), second.uses.begin(), second.uses.end());
  }

  const NodeGraph& graph_;
  std::span<const int> gpus_;
  const NcclLibrary& library_;
  int count_;
  NodePaths paths_;
  int first_port_ = 0;
  int first_switch_link_ = 0;
  int first_nvlink_ = 0;
  std::vector<std::array<int, 3>> socket_links_;  // from, to and the link
};

}  // namespace

std::vector<PcieStep> pcie_steps(const NodeGraph& graph, int from, int to, bool through_memory) {
  const int turn = through_memory ? -1 : graph.common_parent(from, to);
  std::vector<PcieStep> steps;
  for (; from != turn && graph.devices[from].parent >= 0; from = graph.devices[from].parent)
    steps.push_back({from, true});
  if (turn < 0 && from != graph.cpu_of(to)) steps.push_back({from, false, graph.cpu_of(to)});
  for (; to != turn && graph.devices[to].parent >= 0; to = graph.devices[to].parent) steps.push_back({to, false});
  return steps;
}

NodePaths find_paths(const NodeGraph& graph, std::span<const int> gpus, const NcclLibrary& library) {
  return PathFinder(graph, gpus, library).find();
}

NodePaths paths_of_first(const NodeGraph& graph, int gpus, const NcclLibrary& library) {
  std::vector<int> first(gpus);
  std::iota(first.begin(), first.end(), 0);
  return find_paths(graph, first, library);
}

int gpus_per_p2p_island(const NodeGraph& graph, int gpus, const NcclLibrary& library) {
  const NodePaths paths = paths_of_first(graph, gpus, library);
  DisjointSets islands(gpus);
  for (int gpu = 0; gpu < gpus; ++gpu) {
    for (int other = 0; other < gpu; ++other) {
      if (!paths.between[gpu][other].staged) islands.join(gpu, other);
    }
  }
  int size = 1;
  while (size < gpus && islands.leader_of(size) == islands.leader_of(0)) ++size;
  if (size == gpus) return 0;
  bool alike = graph.gpu_count() % size == 0;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    for (int other = 0; other < gpu; ++other)
      alike = alike && (islands.leader_of(gpu) == islands.leader_of(other)) == (gpu / size == other / size);
  }
  if (!alike) throw InputError("P2P joins these GPUs in unequal or interleaved sets, which can't be simulated");
  return size;
}

double assumed_nvlink_gbs(const NcclLibrary& library, double bytes_per_second) {
  const double gbs = bytes_per_second / 1e9;
  if (library.generation == GpuGeneration::cdna3) {
    const double routes = std::floor(0.75 * gbs / rccl_route_gbs);
    return routes > 0 ? routes * rccl_route_gbs : 0.75 * gbs;
  }
  const int sm = library.sm();
  const double share = sm < 70                             ? 18.0 / 20
                       : sm == 86                          ? 12.0 / 14
                       : sm >= 100 && library.since(2, 27) ? 40.1 / 50
                       : sm == 90 && library.since(2, 20)  ? 20.6 / 25
                                                           : 0.8;
  return std::round(gbs * share * 1e4) / 1e4;
}

}  // namespace ringside
