#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace ringside {

/// Hosts are numbered from 0. Switches that can take part in a collective follow them.
using EndpointId = std::uint32_t;
using LinkId = std::uint32_t;

enum class LevelKind : std::uint8_t {
  one_switch,
  full,
  ring,
  mesh,
  torus,
  fat_tree,
  rail,
  rail_only,
  dragonfly,
  links,
  pcie
};

/// How one of several equally short paths is chosen: by the destination, by a seeded hash, or all at once.
enum class Routing : std::uint8_t { fixed, hashed, spread };

/// What spread routing in a dragonfly pays for ways through a third group: nothing; for the traffic that the direct
/// links can't carry; or for all traffic.
enum class Detours : std::uint8_t { free, adaptive, valiant };

struct Fabric;

/// One level of the hierarchy. Each of its units (a node, a rack) joins `members` units of the level beneath, or hosts.
/// Host h lies in unit h / hosts_per_unit(), as member h / hosts_per_member % members. The last unit may be part empty.
struct Level {
  std::string name;
  LevelKind kind = LevelKind::one_switch;
  Routing routing = Routing::spread;
  int members = 1;
  std::vector<int> dimensions;  // of a mesh or torus, the first varying fastest; otherwise {members}
  int hosts_per_member = 1;
  int nics = 0;                 // per member, if hosts reach this level directly and not through the level beneath
  double bytes_per_second = 0;  // of one healthy link at a member, each way, with its efficiency applied
  double efficiency = 1;        // the share of the line rate that bandwidths here are
  double latency_seconds = 0;   // of that link; a message through a switch crosses two

  // The level as a cut, for bounds. Faults are left out.
  double member_bytes_per_second = 0;  // the most that any member can send into this level, or receive from it
  double min_latency_seconds = 0;      // between two members

  /// Where switches can reduce: that of unit u is endpoint first_reducer + u. Otherwise 0.
  EndpointId first_reducer = 0;

  Detours detours = Detours::free;
  std::shared_ptr<const Fabric> fabric;  // its switches and cables; set once the machine is built

  int hosts_per_unit() const { return members * hosts_per_member; }
};

/// A network apart from the levels, which reduces and broadcasts over all hosts at once.
struct TreeNetwork {
  EndpointId root = 0;          // 0 if the machine has none; routes to and from this endpoint use the tree
  double bytes_per_second = 0;  // of each host, each way
  double latency_seconds = 0;   // between a host and the root
};

/// The names of a machine's nodes, and where they hang in the fabric.
struct NodePlaces {
  std::vector<std::string> names;
  std::vector<int> leaves;  // of each node
  int largest_leaf = 0;     // in nodes
};

/// The hierarchy of a machine. A SimGrid platform has no levels, and each of its hosts is a node.
struct Shape {
  std::string host_noun = "host";  // "gpu", "die", "node"
  std::string host_model;          // such as "H100"
  int nodes = 0;
  int hosts_per_node = 1;
  int ranks_per_node = 1;
  int nics_per_node = 0;
  std::vector<Level> levels;  // innermost first
  TreeNetwork tree;
  std::shared_ptr<const NodePlaces> places;  // null if nodes are only numbered
  /// For each host of a node, the NICs that serve it first, or else one that it borrows. Empty if host i has NICs i,
  /// i + hosts_per_node and so on, or else borrows NIC i modulo their number.
  std::vector<std::vector<int>> host_nics;
  std::vector<int> nic_hosts;  // the reverse; empty likewise

  int nics_in_reach = 0;  // that the ranks of a node can fill, where neighbours on PCIe share them
  /// If above 0, a node falls into islands of this many consecutive hosts, which reach each other only by their NICs.
  int hosts_per_island = 0;

  /// The NICs that the first `hosts` of a node can fill.
  int nics_for(int hosts) const {
    const int each = (nics_per_node + hosts_per_node - 1) / hosts_per_node;
    return std::min(nics_per_node, std::max(each * hosts, nics_in_reach));
  }
  int first_nic_of(int local) const { return host_nics.empty() ? local % nics_per_node : host_nics[local].front(); }
  int owner_of(int nic) const { return nic_hosts.empty() ? nic % hosts_per_node : nic_hosts[nic]; }
};

/// Consecutive links that play the same part, and are equal unless Machine::faulty_links lists them.
struct LinkClass {
  /// A `detour` is no cable, but a limit that several ways through a dragonfly have in common.
  enum class Role : std::uint8_t { memory, access, nic, direct, trunk, tree, pcie, root_complex, host_memory, detour };

  LinkId first = 0;
  LinkId count = 0;
  Role role = Role::access;
  int level = -1;     // -1 for memory, PCIe and the tree network
  std::string words;  // plural: "NICs", "leaf uplinks", "links between packages"
  double bytes_per_second = 0;
  double latency_seconds = 0;
  int cables = 1;  // above 1 where spread routing pools parallel cables into one link
};

}  // namespace ringside
