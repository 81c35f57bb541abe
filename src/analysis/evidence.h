#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records/run.h"

namespace ringside {

/// How NCCL connects two ranks.
enum class Transport : std::uint8_t { p2p, mnnvl, host_memory, sockets, rdma, collnet };

/// An RDMA port, as NCCL or ibstat lists it.
struct NicPort {
  std::string device;  // "mlx5_0"
  bool infiniband = false;
  bool active = true;
  double gigabits = 0;  // 0 if unknown
  const Fact* fact = nullptr;
  bool one_lane = false;  // it came up 1X wide, where NICs have four lanes
};

/// A number that the log states; 0 if it doesn't.
struct LoggedCount {
  int value = 0;
  const Fact* fact = nullptr;
};

/// What the facts of a run mean. This is the one place that reads their words. The run must outlive it.
struct Evidence {
  explicit Evidence(const Run& of_run);

  const Run& run;
  std::string gpu;  // its name; empty if unknown

  // Connections, from NCCL's lines on channels.
  const FactList& via(Transport transport) const { return connections.at(static_cast<std::size_t>(transport)); }
  std::array<FactList, 6> connections;
  FactList via_network;      // of any kind
  FactList gpudirect;        // network connections with GPUDirect RDMA
  FactList staged_receives;  // and those without
  FactList staged_sends;
  FactList nic_too_far;  // NCCL's reasons for leaving GPUDirect RDMA off
  FactList nic_lacks_gpudirect;

  // The network that NCCL chose, which it names even in a job of one node.
  const Fact* socket_network = nullptr;
  const Fact* verbs_network = nullptr;
  const Fact* tcp_provider = nullptr;  // libfabric's
  bool efa = false;
  bool slingshot = false;
  FactList no_rdma;  // why it found no RDMA device

  // NICs.
  std::vector<NicPort> nccl_ports;  // of the host with the most, without those that seem to serve storage
  int fewest_nccl_ports = 0;        // of any host
  bool roce = false;
  bool merges_ports = false;          // NCCL made one device of several ports
  int nics_in_use = 0;                // distinct devices in the connections
  std::vector<NicPort> rated_ports;   // those whose rate NCCL gives
  std::vector<NicPort> ports_in_use;  // of these, the ones that connections name
  std::vector<NicPort> listed_ports;  // ibstat's, of the link layer of its fastest; down ones too
  std::vector<NicPort> down_ports;    // ibstat's, of any link layer

  // Choices. A program's smaller communicators have fewer channels, so the most count.
  LoggedCount channels;
  LoggedCount p2p_channels;
  LoggedCount rings;  // that NCCL's search found
  bool nvlink_paths = false;
  FactList no_nvls;

  /// The variable, if it has one of these values, or any value for an empty list; otherwise null.
  const Fact* setting(std::string_view variable, const std::vector<std::string_view>& values = {}) const;
  /// The one that switches peer-to-peer off; null if there is none.
  const Fact* p2p_switch() const;
};

/// "NCCL_ALGO=Ring".
std::string as_typed(const Fact& setting);

}  // namespace ringside
