#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/machine/node_dump.h"
#include "hardware/spec.h"
#include "records/fact.h"

namespace ringside {

/// All that some files say of a cluster.
struct ClusterDumps {
  std::string name;  // of the file or the folder
  std::optional<NodeDump> node;
  std::string gpu;                  // as a log or nvidia-smi -L prints it
  std::vector<Fact> facts;          // of logs and listings of ports
  int ranks_per_node = 0;           // of the largest job in them
  std::vector<std::string> leaves;  // of topology.conf
  std::vector<std::string> notes;   // what each file was read as
  bool blocks = false;              // the leaves are Slurm's blocks
  bool rccl = false;                // a log is RCCL's
};

/// A folder, or one of NCCL's topology XML, nvidia-smi topo -m, a log of NCCL's, ibstat and Slurm's topology.conf.
/// Nothing for a file that is none of these.
std::optional<ClusterDumps> read_dumps(const InputFile& file);

/// Whether the file is XML with the root <system>.
bool is_topology_xml(const InputFile& file);

/// `gpu` and `stack` are the catalogue's names, if the user gave them. The machine's notes say what was assumed.
MachineSpec machine_from(const ClusterDumps& dumps, const std::string& gpu, const std::string& stack);

}  // namespace ringside
