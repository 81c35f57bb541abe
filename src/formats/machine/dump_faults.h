#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/machine/catalogue.h"
#include "formats/machine/dumps.h"

namespace ringside {

/// An adapter at its best port, as ibstat or a log shows it.
struct ListedNic {
  double gigabits = 0;  // 0 for one that is down
  bool infiniband = false;
  bool one_lane = false;
};
/// By the names of the devices.
std::map<std::string, ListedNic> listed_nics(const std::vector<Fact>& facts);

/// Whether each NIC shares a PCIe switch with a GPU.
std::vector<bool> nics_near_gpus(const NodeGraph& graph);

int gpus_per_node_of(const MachineSpec& machine);
bool has_pcie_switches(const NodeGraph& graph);

/// A board with NVSwitch always has PCIe switches, unless its CPUs are Grace. A virtual machine may show none.
bool hides_pcie_switches(const NodeDump& dump);

/// How many links of this GPU one of the dump's figures stands for.
double link_count(const NodeDump& dump, const GpuModel& gpu, double figure);

/// Gives the dump the NVLinks that its board was built with, and says whether any were missing. The GPU's own number
/// of links counts only if the dumps `name` it.
bool restore_nvlinks(NodeDump& dump, const GpuModel& gpu, bool named);

/// What may be a fault of the dumped node or its design, and lowers what `machine`, which was made from it, can do.
std::vector<MachineDoubt> doubts_about(const ClusterDumps& dumps, const GpuModel& gpu, const MachineSpec& machine);

}  // namespace ringside
