#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

/// Selects the figures that NCCL's own search and tuner assume. `cdna3` stands for RCCL on any of AMD's GPUs.
enum class GpuGeneration : std::uint8_t { volta, ampere, hopper, blackwell, cdna3 };

enum class Protocol : std::uint8_t { ll, ll128, simple };
constexpr std::array all_protocols{Protocol::ll, Protocol::ll128, Protocol::simple};

/// What a path inside a node crosses, best first, in NCCL's words: nothing; NVLink; two NVLinks; one PCIe switch;
/// several; a Grace CPU; NVLink and then another GPU's switch; a CPU; two CPUs.
enum class PathType : std::uint8_t { loc, nvl, nvb, pix, pxb, p2c, pxn, phb, sys };
/// "NVL", "PIX".
std::string_view name_of(PathType type);
std::optional<PathType> find_path_type(std::string_view word);

/// RCCL fills its links with many routes of this rate, as its dumps of graphs show.
constexpr double rccl_route_gbs = 12;

/// 22707 for "2.27.7"; nothing if it is no version of NCCL 2 or later.
std::optional<int> parse_nccl_version(std::string_view word);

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
  double pcie_seconds = 0;              // added to a hop that crosses PCIe
};

/// What NCCL costs on a machine: the `nccl` section of its file. The defaults are those of an H100 on InfiniBand.
struct NcclLibrary {
  GpuGeneration generation = GpuGeneration::hopper;
  int compute_capability = 0;  // 90 for 9.0; 0 for the generation's usual one
  int version = 0;             // see parse_nccl_version; 0 if unknown
  bool amd_cpu = false;        // the tuner expects a slower network proxy
  bool ll128 = true;           // the tuner may choose it
  bool nvls = true;            // the tuner may choose it, where the switch can reduce
  bool pxn = true;             // alltoall sends through the NIC on the receiver's rail
  bool msccl = false;          // RCCL has all-pairs kernels for a whole board
  bool shm = true;             // GPUs without P2P copy through host memory, and not over the network

  // NCCL's variables of these names.
  std::string algo;
  std::string proto;
  std::optional<PathType> p2p_level;
  std::optional<PathType> gdr_level;
  int cross_nic = 2;
  int pat_enable = 2;
  int min_channels = 0;
  int max_channels = 0;  // 0 for no limit

  // What the network's plugin tells NCCL, or sets in place of the variables for a job across nodes.
  bool gpudirect = true;
  double reported_latency_seconds = 0;
  std::string network_algo;
  std::string network_proto;

  // The host. Its work for one call overlaps the previous call, so it is a floor and not a summand.
  double gpus_per_thread = 1;
  double launch_seconds = 4e-6;      // per GPU
  double p2p_launch_seconds = 6e-6;  // per GPU, for a group of sends and receives
  double log_line_seconds = 0;       // where every call is logged; the ranks of a node write in turn

  double nvlink_efficiency = 0.82;
  double root_complex_efficiency = 0.6;  // of a GPU's PCIe link, for direct transfers through a CPU
  double host_memory_efficiency = 0.45;  // and for copies through host memory
  double tree_hop_ratio = 1;             // a hop of a tree takes this many times one of a ring
  double network_efficiency = 0.98;
  double stack_bytes_per_second = std::numeric_limits<double>::infinity();  // the most for all NICs of a node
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

  double nvls_scaling = 1;            // what is left of both for each doubling of a domain beyond eight GPUs
  double nvls_fanout_efficiency = 1;  // further, where a head serves a parent and children

  // Sends and receives.
  double p2p_overhead_seconds = 12e-6;
  double p2p_gap_seconds = 1e-6;
  double p2p_nvlink_efficiency = 0.79;
  double p2p_network_efficiency = 0.95;
  double p2p_channel_bytes_per_second = 20e9;
  double p2p_network_channel_bytes_per_second = std::numeric_limits<double>::infinity();
  double peer_bytes_per_second = 44e9;  // the most between two GPUs over the network

  int sm() const;
  /// Whether the rules of this release apply. An unknown version has those of 2.27.7.
  bool since(int major, int minor, int patch = 0) const {
    return (version > 0 ? version : 22707) >= major * 10000 + minor * 100 + patch;
  }
  const ProtocolCosts& costs(Protocol protocol) const { return protocols[static_cast<std::size_t>(protocol)]; }
};

/// A key of the `nccl` section, and where its value goes. read_nccl.cpp has the keys that are words or NCCL's
/// variables.
struct NcclKey {
  enum class Unit : std::uint8_t { seconds, bandwidth, bytes, fraction, ratio, count, yes_or_no };

  std::string name;
  Unit unit = Unit::seconds;
  double* number = nullptr;  // a bandwidth, a fraction (up to 1) and a count must be above zero
  bool* flag = nullptr;      // for yes_or_no
};

std::vector<NcclKey> nccl_keys(NcclLibrary& library);

}  // namespace ringside
