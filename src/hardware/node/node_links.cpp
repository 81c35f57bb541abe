// Besides the cables of the PCIe tree, a GPU has two limits that are not cables. Each is a part of its own PCIe link's
// rate, which the library's efficiencies give. One is for its copies through host memory, where it waits for each read.
// The other is for direct transfers that cross a CPU's root complex. That is for both directions together, so a GPU
// which only sends or only receives that way can fill its cable.

#include "hardware/node/node_links.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/text.h"

namespace ringside {
namespace {

/// All the QPI, UPI, xGMI or like links between two sockets, each way. Recalled for common two-socket servers.
double socket_bytes_per_second(CpuKind cpu) {
  return std::to_array<double>({19.2e9, 41.6e9, 96e9, 120e9, 96e9, 150e9, 64e9}).at(static_cast<std::size_t>(cpu));
}

bool pcie_can_limit(const NodeGraph& graph, const NodePaths& paths) {
  for (const std::vector<NodePath>& row : paths.between) {
    if (std::any_of(row.begin(), row.end(), [](const NodePath& path) { return path.type > PathType::nvl; }))
      return true;
  }
  const std::vector<int> owners = nic_owners(graph);
  std::vector<double> loads(graph.devices.size());
  for (int nic = 0; nic < graph.nic_count(); ++nic) {
    if (owners[nic] >= paths.gpu_count()) continue;
    const NodePath& path = paths.to_nic[owners[nic]][nic];
    if (path.staged || (path.type > PathType::p2c && graph.c2c_bytes_per_second == 0)) return true;
    for (const PcieStep& step : pcie_steps(graph, graph.gpus[owners[nic]], graph.nics[nic], false)) {
      loads[step.device] += graph.nic_bytes_per_second;
      if (loads[step.device] > pcie_payload_share * graph.uplink(step.device)) return true;
    }
  }
  // Fewer NICs than GPUs leave some GPUs far from all of them; those borrow a neighbour's over NVLink.
  return false;
}

class NodeWirer {
 public:
  NodeWirer(const NodeGraph& graph, const NodeLinkAdder& add) : graph_(graph), add_(add) {}

  NodeLinks::Leg between(const NodePath& path, int from, int to) {
    if (path.type <= PathType::nvb) return {path.relay};
    NodeLinks::Leg leg = over_pcie(graph_.gpus[from], graph_.gpus[to], path.staged);
    add_limit(leg, path, from, true);
    add_limit(leg, path, to, false);
    return leg;
  }

  NodeLinks::Leg with_nic(const NodePath& path, int gpu, int nic, bool sending) {
    const int near = graph_.gpus[path.relay >= 0 ? path.relay : gpu];
    NodeLinks::Leg leg =
        sending ? over_pcie(near, graph_.nics[nic], path.staged) : over_pcie(graph_.nics[nic], near, path.staged);
    leg.relay = path.relay;
    // A GPU only writes to host memory what it sends, and the NIC does the reading.
    if (!sending || !path.staged) add_limit(leg, path, gpu, sending);
    return leg;
  }

 private:
  void cross(NodeLinks::Leg& leg, const std::string& name, const LinkClass& links, bool outwards) {
    if (!std::isfinite(links.bytes_per_second)) return;
    const auto [cable, is_new] = cables_.try_emplace(name);
    if (is_new) cable->second = add_(links, name);
    leg.links.push_back({cable->second.first + (outwards ? 0 : 1), cable->second.per_unit});
  }

  NodeLinks::Leg over_pcie(int from, int to, bool staged) {
    using Role = LinkClass::Role;
    NodeLinks::Leg leg;
    for (const PcieStep& step : pcie_steps(graph_, from, to, staged)) {
      if (step.other_cpu < 0) {
        const bool shared = graph_.devices[step.device].kind == NodeGraph::Kind::pcie_switch;
        cross(leg, graph_.device_name(step.device) + ".pcie",
              {.role = Role::pcie,
               .words = shared ? "the uplinks of PCIe switches" : "PCIe links",
               .bytes_per_second = graph_.uplink(step.device)},
              step.upwards);
        continue;
      }
      const auto [first, second] = std::minmax(step.device, step.other_cpu);
      cross(
          leg, text("{}.{}", graph_.device_name(first), graph_.device_name(second)),
          {.role = Role::pcie, .words = "links between CPUs", .bytes_per_second = socket_bytes_per_second(graph_.cpu)},
          first == step.device);
    }
    return leg;
  }

  void add_limit(NodeLinks::Leg& leg, const NodePath& path, int gpu, bool sending) {
    if (!path.staged && path.type < PathType::phb) return;
    cross(leg, text("gpu{}.{}", gpu, path.staged ? "host" : "root"),
          {.role = path.staged ? LinkClass::Role::host_memory : LinkClass::Role::root_complex,
           .words = path.staged ? "copies through host memory" : "PCIe through the CPU",
           .bytes_per_second = graph_.uplink(graph_.gpus[gpu]) * (path.staged ? 1 : 2)},
          sending || !path.staged);
  }

  const NodeGraph& graph_;
  const NodeLinkAdder& add_;
  std::map<std::string, LinkBlock> cables_;
};

}  // namespace

NodeLinks wire_node(const NodeGraph& graph, int gpus_in_use, const NcclLibrary& library, const NodeLinkAdder& add) {
  const int gpus = graph.gpu_count();
  const NodePaths all = paths_of_first(graph, gpus, library);
  if (!pcie_can_limit(graph, all)) return {};
  const NodePaths job = paths_of_first(graph, std::min(gpus, gpus_in_use), library);
  NodeWirer wirer(graph, add);
  NodeLinks links;
  for (int gpu = 0; gpu < gpus; ++gpu) {
    for (auto* table : {&links.between, &links.to_nic, &links.from_nic}) table->emplace_back();
    for (int other = 0; other < gpus; ++other) {
      const NodePaths& paths = std::max(gpu, other) < job.gpu_count() ? job : all;
      links.between[gpu].push_back(wirer.between(paths.between[gpu][other], gpu, other));
    }
    const NodePaths& paths = gpu < job.gpu_count() ? job : all;
    for (int nic = 0; nic < graph.nic_count(); ++nic) {
      links.to_nic[gpu].push_back(wirer.with_nic(paths.to_nic[gpu][nic], gpu, nic, true));
      links.from_nic[gpu].push_back(wirer.with_nic(paths.from_nic[gpu][nic], gpu, nic, false));
    }
  }
  return links;
}

}  // namespace ringside
