#include "hardware/nccl.h"

#include "core/error.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr auto path_type_names =
    std::to_array<std::string_view>({"LOC", "NVL", "NVB", "PIX", "PXB", "P2C", "PXN", "PHB", "SYS"});

}  // namespace

std::string_view name_of(PathType type) { return path_type_names.at(static_cast<std::size_t>(type)); }

std::optional<PathType> find_path_type(std::string_view word) {
  if (equal_ignoring_case(word, "XGMI")) return PathType::nvl;
  for (std::size_t type = 0; type < path_type_names.size(); ++type) {
    if (equal_ignoring_case(word, path_type_names[type])) return static_cast<PathType>(type);
  }
  return std::nullopt;
}

std::optional<int> parse_nccl_version(std::string_view word) {
  const std::vector<std::string_view> parts = split(word.substr(0, word.find_first_of("+-")), '.');
  if (parts.size() < 2 || parts.size() > 3) return std::nullopt;
  int version = 0;
  for (std::size_t at = 0; at < 3; ++at) {
    // A release without its last number stands for the latest of its series.
    const std::int64_t number = at < parts.size() ? to_integer(parts[at]).value_or(-1) : 99;
    if (number < (at == 0 ? 2 : 0) || number > 99) return std::nullopt;
    version = 100 * version + static_cast<int>(number);
  }
  return version;
}

int NcclLibrary::sm() const {
  return compute_capability > 0 ? compute_capability
                                : std::array{70, 80, 90, 100, 90}.at(static_cast<std::size_t>(generation));
}

std::string_view name_of(Protocol protocol) {
  constexpr std::array<std::string_view, all_protocols.size()> names{"LL", "LL128", "Simple"};
  return names[static_cast<std::size_t>(protocol)];
}

Protocol parse_protocol(std::string_view word) {
  return all_protocols[position_among(word, {"LL", "LL128", "Simple"}, "protocol")];
}

GpuGeneration parse_generation(std::string_view word) {
  return static_cast<GpuGeneration>(
      position_among(word, {"volta", "ampere", "hopper", "blackwell", "cdna3"}, "GPU generation"));
}

std::vector<NcclKey> nccl_keys(NcclLibrary& library) {
  using enum NcclKey::Unit;
  std::vector<NcclKey> keys{
      {"amd_cpu", yes_or_no, nullptr, &library.amd_cpu},
      {"ll128", yes_or_no, nullptr, &library.ll128},
      {"nvls", yes_or_no, nullptr, &library.nvls},
      {"pxn", yes_or_no, nullptr, &library.pxn},
      {"msccl", yes_or_no, nullptr, &library.msccl},
      {"network_gpudirect", yes_or_no, nullptr, &library.gpudirect},
      {"reported_latency", seconds, &library.reported_latency_seconds},
      {"gpus_per_thread", count, &library.gpus_per_thread},
      {"launch_overhead", seconds, &library.launch_seconds},
      {"p2p_launch_overhead", seconds, &library.p2p_launch_seconds},
      {"log_line_time", seconds, &library.log_line_seconds},
      {"nvlink_efficiency", fraction, &library.nvlink_efficiency},
      {"root_complex_efficiency", fraction, &library.root_complex_efficiency},
      {"host_memory_efficiency", fraction, &library.host_memory_efficiency},
      {"tree_hop_ratio", ratio, &library.tree_hop_ratio},
      {"stack_bandwidth", bandwidth, &library.stack_bytes_per_second},
      {"network_efficiency", fraction, &library.network_efficiency},
      {"tree_efficiency", fraction, &library.tree_efficiency},
      {"ll_proxy_bandwidth", bandwidth, &library.ll_proxy_bytes_per_second},
      {"network_eager_limit", bytes, &library.eager_bytes},
      {"network_rendezvous_latency", seconds, &library.rendezvous_seconds},
      {"nvls_overhead", seconds, &library.nvls_overhead_seconds},
      {"nvls_efficiency", fraction, &library.nvls_efficiency},
      {"nvls_tree_efficiency", fraction, &library.nvls_tree_efficiency},
      {"nvls_scaling", fraction, &library.nvls_scaling},
      {"nvls_fanout_efficiency", fraction, &library.nvls_fanout_efficiency},
      {"p2p_overhead", seconds, &library.p2p_overhead_seconds},
      {"p2p_gap", seconds, &library.p2p_gap_seconds},
      {"p2p_nvlink_efficiency", fraction, &library.p2p_nvlink_efficiency},
      {"p2p_network_efficiency", fraction, &library.p2p_network_efficiency},
      {"p2p_channel_bandwidth", bandwidth, &library.p2p_channel_bytes_per_second},
      {"p2p_network_channel_bandwidth", bandwidth, &library.p2p_network_channel_bytes_per_second},
      {"peer_bandwidth", bandwidth, &library.peer_bytes_per_second},
  };
  for (const Protocol protocol : all_protocols) {
    ProtocolCosts& costs = library.protocols[static_cast<std::size_t>(protocol)];
    const std::string prefix = lower(name_of(protocol));
    keys.insert(keys.end(), {{prefix + "_overhead", seconds, &costs.overhead_seconds},
                             {prefix + "_ramp", seconds, &costs.ramp_seconds},
                             {prefix + "_hop_latency", seconds, &costs.hop_seconds},
                             {prefix + "_pcie_latency", seconds, &costs.pcie_seconds},
                             {prefix + "_network_latency", seconds, &costs.network_seconds},
                             {prefix + "_gap", seconds, &costs.gap_seconds},
                             {prefix + "_channel_bandwidth", bandwidth, &costs.channel_bytes_per_second},
                             {prefix + "_efficiency", fraction, &costs.efficiency}});
  }
  return keys;
}

}  // namespace ringside
