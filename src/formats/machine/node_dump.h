#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/input/input_file.h"
#include "hardware/node/graph.h"

namespace ringside {

/// What one file says of the inside of a node. Zero and empty stand for what it doesn't say.
struct NodeDump {
  struct Nic {
    std::string name;
    double gigabits = 0;
    double latency_seconds = 0;  // as its plugin reports it
    std::optional<bool> gpudirect;
  };

  NodeGraph graph;        // only its devices, its GPUs and NICs, and the rate of C2C
  std::vector<Nic> nics;  // as in the graph
  std::optional<CpuKind> cpu;
  std::string gpu_id;    // PCI's device number
  std::string gpu_kind;  // "90", or "gfx942"
  std::optional<bool> gpu_gpudirect;

  bool shows_nvlinks = false;        // so that their absence means that there are none
  bool links_are_rates = false;      // the next two are in GB/s as NCCL rates them, and not numbers of links
  std::vector<double> switch_links;  // of each GPU
  std::vector<double> direct_links;  // by sender and receiver
};

/// What NCCL_TOPO_DUMP_FILE writes, or a vendor's NCCL_TOPO_FILE.
NodeDump read_topology_xml(const InputFile& file);

/// The output of nvidia-smi topo -m.
NodeDump read_topology_matrix(const InputFile& file);
bool is_matrix_heading(std::string_view line);

/// The first graph that NCCL_DEBUG_SUBSYS=GRAPH printed into a log; nothing if there is none.
std::optional<NodeDump> read_logged_topology(const InputFile& file);

/// The hosts of each leaf switch in Slurm's topology.conf, as Slurm writes lists of them. `names` gets the switches'.
std::vector<std::string> read_slurm_topology(const InputFile& file, std::vector<std::string>* names = nullptr);

/// Without a terminal's escape codes, and with plain spaces for the no-break spaces of a web page.
std::string without_escapes(std::string_view line);

}  // namespace ringside
