#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hardware/shape.h"

namespace ringside {

/// Whether the topology has links between switches, which may be oversubscribed.
constexpr bool has_trunks(LevelKind kind) {
  using enum LevelKind;
  return kind == fat_tree || kind == rail || kind == rail_only || kind == dragonfly;
}

/// Switches that play the same part.
struct SwitchTier {
  std::string noun;  // "leaf", "spine", "router"
  std::int64_t count = 0;
  std::int64_t ports_down = 0;  // in use on a full one; 0 if they differ
  std::int64_t ports_up = 0;    // towards the tier above, or towards other routers
};

/// Blocks of consecutive stations that reach the rest of a level only over their own trunks, as those of a leaf do.
struct TrunkCut {
  std::string noun;  // of one block
  std::int64_t stations = 1;
  int listed_leaves = 0;        // if not 0, a block is the nodes under this many of the leaves that the machine lists
  double bytes_per_second = 0;  // of one block, each way, at the line rate
  std::string links;            // "leaf uplinks"
};

/// What a level is built of, over all its units.
struct Fabric {
  std::vector<SwitchTier> switches;
  std::int64_t port_cables = 0;   // from NICs or members to their switch
  std::int64_t trunk_cables = 0;  // between switches, or between members that are linked directly
  std::vector<TrunkCut> cuts;
  int nodes_per_leaf = 0;            // of a fat tree whose leaves hold whole nodes
  int queue_pairs = 1;               // per connection, each hashed by itself
  std::string doubt;                 // a sentence, if its switches are too large to exist
  std::vector<std::string> remarks;  // sentences on what the list of parts doesn't show
  bool has_spare_uplinks = false;    // its leaves are so empty that oversubscription takes no uplink that they need

  std::int64_t switch_count() const {
    std::int64_t count = 0;
    for (const SwitchTier& tier : switches) count += tier.count;
    return count;
  }
  std::int64_t cables() const { return port_cables + trunk_cables; }
};

}  // namespace ringside
