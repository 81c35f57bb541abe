#pragma once

#include <memory>
#include <vector>

namespace ringside {

/// One way through a node. Its GPUs are places in NcclNode::members.
struct NodeRoute {
  std::vector<int> order;
  int nic_in = -1;  // -1 for the GPU's own
  int nic_out = -1;
};

/// What a search of a node's links found.
struct NodeRoutes {
  std::vector<NodeRoute> rings;
  std::vector<NodeRoute> trees;
  std::vector<int> heads;  // of NVLS
};

/// The members of a group that reach each other without the network. NCCL calls this a node, even where it is a rack.
struct NcclNode {
  std::vector<int> members;
  std::vector<int> nic_gpus;                 // places in `members`: one GPU for each NIC in use
  std::shared_ptr<const NodeRoutes> routes;  // null for regular ones
};

/// What NCCL's algorithms need to know of where their members are.
struct NcclLayout {
  std::vector<NcclNode> nodes;
  int members = 0;
  bool direct_links = false;     // a node's GPUs are wired in pairs, without a switch
  bool network_reduces = false;  // the switches between the nodes can reduce
  int routes = 1;                // that the search found; a channel follows the route of its number modulo this

  int node_count() const { return static_cast<int>(nodes.size()); }
  /// The most GPUs in any node.
  int gpus_per_node() const;
  /// The fewest NICs that any node uses.
  int nics_per_node() const;
  /// The routes that differ; further ones repeat them.
  int distinct_routes(bool trees = false) const;
};

/// The order in which a route visits the members of a node. Across nodes it begins and ends at a GPU with a NIC.
/// Regular routes together load the node's direct links, and its NICs, evenly.
std::vector<int> visiting_order(const NcclLayout& layout, int node, int route, bool tree = false);

/// Whether a ring crosses the node backwards, as it does every second one if it would otherwise change rails.
bool runs_backwards(const NcclLayout& layout, int node, int route);

}  // namespace ringside
