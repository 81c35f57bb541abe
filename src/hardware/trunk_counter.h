#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hardware/hierarchy.h"

namespace ringside {

/// Counts the connections on each trunk of a fabric with hashed or static routing. They take the same ways as
/// Topology::route gives, at a fraction of its cost. One object serves one thread.
class TrunkCounter {
 public:
  /// Between hosts in different members of the outermost level.
  struct Connection {
    EndpointId source = 0;
    EndpointId destination = 0;
    std::uint32_t lane = 0;
  };

  /// True for a fat tree or a dragonfly with single cables, which each host reaches by one NIC, and which carries no
  /// traffic within its members.
  static bool suits(const Machine& machine);

  explicit TrunkCounter(const Machine& machine);

  void add(std::span<const Connection> connections);
  /// By link, in queue pairs.
  const std::vector<std::uint32_t>& counts() const { return counts_; }

 private:
  struct NodeAndNic {
    int node = 0;
    int nic = 0;
  };

  const Machine& machine_;
  const Hierarchy::Layer& layer_;
  bool has_dead_trunks_;
  std::vector<NodeAndNic> ports_;  // by host
  std::vector<Passage> passages_;
  std::vector<std::uint32_t> counts_;
};

}  // namespace ringside
