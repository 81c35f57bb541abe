#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

/// A run fills a PCIe link from this share of its rate on: 85% of what headers and flow control leave.
constexpr double full_share_of_slot = 0.65;

/// A common way of building nodes with some GPU.
struct GpuSystem {
  /// Among the systems of one GPU.
  enum class Grade : std::uint8_t { usual, better, lesser };

  std::string gpu;  // its name in the catalogue
  std::string machine;
  Grade grade = Grade::usual;
  std::string inside;  // how the GPUs of a node are joined
  int most_gpus = 8;   // per node
  bool pcie_only = false;
  bool any_nics = false;  // such servers are sold with any number and kind of NICs
  bool rack_nvlink = false;
};

/// For a name such as "NVIDIA H100 80GB HBM3", the usual one first. None for an unknown GPU. `stack` may be empty.
std::vector<GpuSystem> systems_with(std::string_view gpu, const std::string& stack = "", bool one_per_node = false);
/// The catalogue's GPU in a built-in machine.
GpuSystem system_of(const std::string& gpu, const std::string& machine, GpuSystem::Grade grade);

/// Whether the two are of one generation, and sit on like boards.
bool are_akin(std::string_view gpu, std::string_view other);
/// Whether every machine with this GPU joins them by NVLink or its like.
bool has_nvlink(std::string_view gpu);
/// Whether that reaches beyond a node.
bool has_rack_nvlink(std::string_view gpu);
bool has_grace_cpu(std::string_view gpu);
bool is_amd_gpu(std::string_view gpu);
bool offers_gpudirect(std::string_view gpu);

}  // namespace ringside
