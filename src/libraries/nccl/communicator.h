#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "libraries/nccl/search.h"
#include "libraries/plan.h"
#include "schedules/nccl/layout.h"

namespace ringside {

constexpr int max_nccl_channels = 64;

/// What NCCL works out when groups are set up on a machine, before any collective.
struct NcclCommunicator {
  /// Throws an InputError if NCCL can't run on these groups.
  NcclCommunicator(const Machine& hardware, Groups hosts_by_group, int channels_asked_for = 0);

  enum class LinkKind : std::uint8_t { nvlink, nic, fabric };

  const Machine& machine;
  const NcclLibrary& library;
  Groups groups;
  std::vector<NcclLayout> layouts;  // by group; the first decides the channels, the algorithm and the protocol
  NodeRates rates;
  RouteSearch search;
  int channels = 0;
  bool forced_channels = false;
  EndpointId gpus_per_domain = 1;    // that NVLink joins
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
  /// Of the slower of the two.
  double slowdown(EndpointId from, EndpointId to) const;
  /// Appends a route's hops with each link once, and its share divided by the efficiency of its kind of link.
  void charge(const Route& route, double nvlink_efficiency, double network_efficiency, std::vector<Hop>& hops) const;
};

/// The rules between NCCL's kernels: a send never waits for its receive, and costs the CPU nothing.
const Messaging& kernel_messaging();

}  // namespace ringside
