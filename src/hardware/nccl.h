#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

/// Selects the figures that NCCL's own search and tuner assume. RCCL on CDNA 3 is treated much like Hopper.
enum class GpuGeneration : std::uint8_t { volta, ampere, hopper, blackwell, cdna3 };

enum class Protocol : std::uint8_t { ll, ll128, simple };
constexpr std::array all_protocols{Protocol::ll, Protocol::ll128, Protocol::simple};

/// "LL", "LL128", "Simple".
std::string_view name_of(Protocol protocol);
// These ignore letter case, and throw an InputError with a suggestion.
Protocol parse_protocol(std::string_view word);
GpuGeneration parse_generation(std::string_view word);

struct ProtocolCosts {
  double overhead_seconds = 0;          // once per call
  double ramp_seconds = 0;              // added to that as a channel's data grows to occupy all its threads
  double hop_seconds = 0;               // a channel's work per message to a GPU over NVLink
  double network_seconds = 0;           // the delay of a message over the network, beyond that of the links
  double gap_seconds = 0;               // a NIC's least time per message
  double channel_bytes_per_second = 0;  // the most that one channel can copy
  double efficiency = 1;                // on NVLink, beyond nvlink_efficiency and the protocol's flags
};

/// What NCCL costs on a machine: the `nccl` section of its file. The defaults are those of an H100 on InfiniBand.
struct NcclLibrary {
  GpuGeneration generation = GpuGeneration::hopper;
  bool amd_cpu = false;  // the tuner expects a slower network proxy
  bool ll128 = true;     // the tuner may choose it
  bool nvls = true;      // the tuner may choose it, where the switch can reduce
  bool pxn = true;       // alltoall sends through the NIC on the receiver's rail

  // The host. Its work for one call overlaps the previous call, so it is a floor and not a summand.
  double gpus_per_thread = 1;
  double launch_seconds = 4e-6;      // per GPU
  double p2p_launch_seconds = 6e-6;  // per GPU, for a group of sends and receives

  double nvlink_efficiency = 0.82;
  double network_efficiency = 0.98;
  double tree_efficiency = 0.85;  // further, of a NIC that serves a parent and children on several nodes
  std::array<ProtocolCosts, all_protocols.size()> protocols{{
      {6.6e-6, 0, 0.6e-6, 2e-6, 1e-6, 6e9, 1},
      {14e-6, 0, 1.25e-6, 4e-6, 1e-6, 26e9, 1},
      {8.4e-6, 5e-6, 3e-6, 8e-6, 1e-6, 30e9, 1},
  }};
  double ll_proxy_bytes_per_second = 4e9;  // at which the CPU checks LL's flags before it sends
  double eager_bytes = std::numeric_limits<double>::infinity();
  double rendezvous_seconds = 0;  // for a network message of more than that

  double nvls_overhead_seconds = 25e-6;
  double nvls_efficiency = 0.69;       // in place of nvlink_efficiency
  double nvls_tree_efficiency = 0.64;  // likewise

  // Sends and receives.
  double p2p_overhead_seconds = 12e-6;
  double p2p_gap_seconds = 1e-6;
  double p2p_nvlink_efficiency = 0.79;
  double p2p_network_efficiency = 0.95;
  double p2p_channel_bytes_per_second = 20e9;
  double peer_bytes_per_second = 44e9;  // the most between two GPUs over the network

  const ProtocolCosts& costs(Protocol protocol) const { return protocols[static_cast<std::size_t>(protocol)]; }
};

/// A key of the `nccl` section, and where its value goes. The section also has `generation`.
struct NcclKey {
  enum class Unit : std::uint8_t { seconds, bandwidth, bytes, fraction, count, yes_or_no };

  std::string name;
  Unit unit = Unit::seconds;
  double* number = nullptr;  // a bandwidth, a fraction (up to 1) and a count must be above zero
  bool* flag = nullptr;      // for yes_or_no
};

std::vector<NcclKey> nccl_keys(NcclLibrary& library);

}  // namespace ringside
