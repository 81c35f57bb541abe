#pragma once

#include <span>
#include <vector>

#include "hardware/nccl.h"
#include "hardware/node/graph.h"

namespace ringside {

/// A link of the PCIe tree, in one direction; or the link from the CPU `device` to the CPU `other_cpu`.
struct PcieStep {
  int device = 0;
  bool upwards = false;
  int other_cpu = -1;
};
/// The way between two devices. `through_memory` leads it up to the CPU even where a switch could turn it round.
std::vector<PcieStep> pcie_steps(const NodeGraph& graph, int from, int to, bool through_memory);

/// How NCCL sends from one GPU or NIC to another.
struct NodePath {
  struct Use {
    int link = 0;       // in NodePaths::link_gbs
    double factor = 1;  // of a route's rate, which NCCL reserves on it
  };
  PathType type = PathType::loc;
  double gbs = 0;       // as NCCL rates it
  bool staged = false;  // through host memory, for want of P2P or GPUDirect RDMA
  int relay = -1;       // the GPU that passes the data on, for NVB and PXN
  std::vector<Use> uses;
};

/// The paths among some GPUs of a node, which are numbered by their places in that list, and all its NICs.
struct NodePaths {
  std::vector<std::vector<NodePath>> between;   // by sender and receiver
  std::vector<std::vector<NodePath>> to_nic;    // by GPU and NIC
  std::vector<std::vector<NodePath>> from_nic;  // likewise
  std::vector<int> nic_gpus;                    // the GPU that each NIC serves first
  std::vector<double> link_gbs;
  double gpu_gbs = 0;  // the most that one GPU can send, over NVLink or else PCIe
  double nic_gbs = 0;
  bool nvswitch = false;
  CpuKind cpu = CpuKind::skylake;

  int gpu_count() const { return static_cast<int>(between.size()); }
  int nic_count() const { return static_cast<int>(nic_gpus.size()); }
};

NodePaths find_paths(const NodeGraph& graph, std::span<const int> gpus, const NcclLibrary& library);
NodePaths paths_of_first(const NodeGraph& graph, int gpus, const NcclLibrary& library);

/// Without host memory to copy through, NCCL takes each island of GPUs that P2P joins for a node of its own. Gives the
/// size of those among the first `gpus`, or 0 if they are one. Throws an InputError if they are unlike.
int gpus_per_p2p_island(const NodeGraph& graph, int gpus, const NcclLibrary& library);

/// What NCCL counts on of NVLinks or xGMI links of this rate, in GB/s.
double assumed_nvlink_gbs(const NcclLibrary& library, double bytes_per_second);

}  // namespace ringside
