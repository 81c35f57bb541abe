#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "libraries/nccl/search.h"
#include "libraries/plan.h"
#include "schedules/nccl/layout.h"

namespace ringside {

constexpr int max_nccl_channels = 64;
constexpr int max_rccl_channels = 128;

enum class NcclAlgorithm : std::uint8_t { ring, tree, nvls, nvls_tree, pat };
constexpr std::size_t nccl_algorithm_count = 5;
constexpr bool uses_nvls(NcclAlgorithm algorithm) {
  return algorithm == NcclAlgorithm::nvls || algorithm == NcclAlgorithm::nvls_tree;
}

/// What NCCL works out when groups are set up on a machine, before any collective.
struct NcclCommunicator {
  /// Throws an InputError if NCCL can't run on these groups.
  NcclCommunicator(const Machine& hardware, Groups hosts_by_group, int channels_asked_for = 0);

  enum class LinkKind : std::uint8_t { nvlink, pcie, root_complex, host_memory, nic, fabric };
  /// The part of a link's rate that data gets, by its kind.
  using Efficiencies = std::array<double, 6>;

  const Machine& machine;
  const NcclLibrary& library;
  Groups groups;
  std::vector<NcclLayout> layouts;  // by group; the first decides the channels, the algorithm and the protocol
  NodeRates rates;
  RouteSearch search;  // the least of all nodes
  int channels = 0;
  int nvls_channels = 0;          // 0 where NCCL would not set NVLS up
  int network_peer_channels = 0;  // for sends to a GPU on another node
  bool forced_channels = false;
  EndpointId gpus_per_domain = 1;    // that reach each other without the network
  EndpointId network_switch = 0;     // where the outermost level joins domains and can reduce
  std::vector<LinkKind> link_kinds;  // by link
  double launches = 1;               // what one thread of the slowest host does per call, in launches on a healthy one

  const NcclLayout& layout() const { return layouts.front(); }
  /// Either may be a switch. The way to the network's switch and back counts as one crossing, on the way there.
  bool crosses_network(EndpointId from, EndpointId to) const {
    if (network_switch != 0 && to == network_switch) return true;
    return std::max(from, to) < machine.hosts.size() && from / gpus_per_domain != to / gpus_per_domain;
  }
  /// A member whose link to its node's switch is dead, if there is one. Only where that level is a switch.
  std::optional<EndpointId> gpu_without_nvlink() const;
  /// The least time between calls, for one that takes this long to launch and writes so many lines if it is logged.
  double host_seconds(double launch_seconds, int log_lines) const;
  /// Of the slower of the two.
  double slowdown(EndpointId from, EndpointId to) const;
  bool is_rccl() const { return library.generation == GpuGeneration::cdna3; }
  /// The most that serve sends and receives.
  int exchange_channels() const;
  bool has_arm_cpu() const { return machine.node && machine.node->cpu == CpuKind::arm; }

  /// Appends the way of a message of this algorithm, by the NICs of its channel's route.
  void route(NcclAlgorithm algorithm, const Message& message, Route& way) const;
  /// Whether a message between two GPUs of a node leaves NVLink.
  bool crosses_pcie(const Route& way) const {
    return !way.hops.empty() && link_kinds[way.hops.front().link] != LinkKind::nvlink;
  }
  /// For a protocol whose data is this share of its bytes.
  Efficiencies efficiencies(double nvlink, double network, double payload_share) const;
  /// Appends a route's hops with each link once, and its share divided by the efficiency of its kind of link.
  void charge(const Route& way, const Efficiencies& by_kind, std::vector<Hop>& hops) const;

 private:
  struct Seat {
    const NodeRoutes* routes = nullptr;
    bool on_odd_node = false;
  };

  bool is_searched() const;
  void find_routes();
  void count_channels();

  std::vector<Seat> seats_;  // by host; empty unless searched routes lead over the network
};

/// The rules between NCCL's kernels: a send never waits for its receive, and costs the CPU nothing.
const Messaging& kernel_messaging();

}  // namespace ringside
