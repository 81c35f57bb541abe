#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ringside {

/// A common way of building nodes with some GPU.
struct GpuSystem {
  /// Among the systems of one GPU.
  enum class Grade : std::uint8_t { usual, better, lesser };

  std::string_view gpu;  // words of its name, all of which must appear
  std::string_view machine;
  std::string_view inside;  // how the GPUs of a node are joined
  int most_gpus = 8;        // per node
  Grade grade = Grade::usual;
  std::string_view link{};  // in place of the rate of the machine's NVLink or xGMI
  std::string_view nic{};   // in place of the rate of its NICs
  bool pcie_only = false;
  bool any_nics = false;  // such servers are sold with any number and kind of NICs
  bool rack_nvlink = false;
};

/// For a name such as "NVIDIA H100 80GB HBM3", the usual one first. None for an unknown GPU.
std::vector<GpuSystem> systems_with(std::string_view gpu);

/// Whether every machine with this GPU joins them by NVLink or its like.
bool has_nvlink(std::string_view gpu);
/// Whether that reaches beyond a node.
bool has_rack_nvlink(std::string_view gpu);
bool has_grace_cpu(std::string_view gpu);
bool is_amd_gpu(std::string_view gpu);
bool offers_gpudirect(std::string_view gpu);

}  // namespace ringside
