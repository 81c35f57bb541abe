#pragma once

#include <functional>
#include <vector>

#include "hardware/node/paths.h"
#include "hardware/wiring.h"

namespace ringside {

/// The part of a node's traffic that leaves NVLink: over PCIe, between the CPUs and through host memory.
struct NodeLinks {
  struct Leg {
    int relay = -1;                // a GPU that is first reached over NVLink
    std::vector<LinkBlock> links;  // each has the link's direction in `first`, and a node is its unit
  };
  /// Between GPUs, a leg without links is NVLink all the way.
  std::vector<std::vector<Leg>> between;   // by sender and receiver
  std::vector<std::vector<Leg>> to_nic;    // by GPU and NIC
  std::vector<std::vector<Leg>> from_nic;  // likewise

  bool empty() const { return between.empty(); }
};

/// Adds a cable of this name to every node, and gives its two links.
using NodeLinkAdder = std::function<LinkBlock(LinkClass links, std::string name)>;

/// For a job on the first `gpus_in_use` of each node. Where NVLink joins all GPUs, and each NIC has a direct way with
/// room to spare, PCIe can never be the limit. It is then left out, and the result is empty.
NodeLinks wire_node(const NodeGraph& graph, int gpus_in_use, const NcclLibrary& library, const NodeLinkAdder& add);

}  // namespace ringside
