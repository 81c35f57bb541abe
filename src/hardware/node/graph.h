#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

constexpr int max_node_gpus = 64;
constexpr int max_node_devices = 1024;
constexpr int max_pcie_depth = 12;

/// Sixteen lanes, each way. Each generation doubles the rate.
constexpr double pcie3_bytes_per_second = 15.75e9;
/// What is left of a PCIe link beside the headers of its packets and the requests for them.
constexpr double pcie_payload_share = 0.8;

/// The CPUs of a node, as far as the traffic between their sockets and NCCL's rules tell them apart.
enum class CpuKind : std::uint8_t { broadwell, skylake, sapphire_rapids, emerald_rapids, amd, arm, power };
std::string_view name_of(CpuKind cpu);
CpuKind parse_cpu(std::string_view word);

/// The inside of one node: a PCIe tree under each CPU (NUMA node), and the NVLinks or xGMI links beside it.
struct NodeGraph {
  enum class Kind : std::uint8_t { cpu, pcie_switch, card, gpu, nic };  // a card holds the ports of one adapter
  struct Device {
    Kind kind = Kind::cpu;
    int parent = -1;              // an earlier device; -1 for a CPU
    double bytes_per_second = 0;  // of the link to the parent; 0 for the node's usual rate
  };

  std::vector<Device> devices;
  std::vector<int> gpus;  // the devices, by the GPUs' numbers
  std::vector<int> nics;

  CpuKind cpu = CpuKind::skylake;
  double pcie_bytes_per_second = 0;
  double c2c_bytes_per_second = 0;  // of a coherent link that joins each GPU to its CPU in place of PCIe
  double nic_bytes_per_second = 0;
  double nvswitch_bytes_per_second = 0;  // from each GPU to the switch; 0 without one
  std::vector<double> nvlinks;           // by sender and then receiver; empty without direct links
  bool p2p = true;                       // the driver lets GPUs reach each other over PCIe
  bool gpudirect = true;                 // and NICs reach GPUs

  int gpu_count() const { return static_cast<int>(gpus.size()); }
  int nic_count() const { return static_cast<int>(nics.size()); }
  double nvlink(int from, int to) const { return nvlinks.empty() ? 0 : nvlinks[from * gpus.size() + to]; }
  /// Of the link to the device's parent. A port on a card has no link of its own, and so no limit.
  double uplink(int device) const;
  int cpu_of(int device) const;
  /// The lowest device above both; -1 if they are under different CPUs.
  int common_parent(int a, int b) const;
  /// "gpu3", "nic0", "switch2", "cpu1".
  std::string device_name(int device) const;
  int add(Kind kind, int parent, double bytes_per_second = 0);
};

/// Reads a tree such as "2*cpu(4*switch(gpu nic@31.5GB/s))". GPUs and NICs are numbered in order, unless all of a kind
/// carry their numbers, as in "gpu3". Throws an InputError that says what was expected.
NodeGraph parse_pcie_tree(std::string_view tree);
/// The reverse.
std::string pcie_tree_text(const NodeGraph& graph);

/// The first GPUs and NICs. More GPUs repeat the whole tree, and more NICs sit beside the others in turn. A NIC goes
/// with the GPUs nearest to it.
NodeGraph with_counts(const NodeGraph& graph, int gpus, int nics);

/// The GPU that each NIC serves first: of those nearest to it, NICs take one after the other.
std::vector<int> nic_owners(const NodeGraph& graph);
/// The NICs that are as near to one of the first `gpus` as its own, as far as those GPUs' PCIe links can fill them.
int nics_in_reach(const NodeGraph& graph, int gpus);
/// The reverse of nic_owners. A GPU that no NIC serves first borrows the nearest of those least in demand.
std::vector<std::vector<int>> nics_of_gpus(const NodeGraph& graph);

}  // namespace ringside
