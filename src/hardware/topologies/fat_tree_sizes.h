#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hardware/wiring.h"

namespace ringside {

/// The switches of one tier form groups that have the same leaves beneath them: single leaves, then pods.
struct FatTreeTier {
  std::string noun;  // of a group
  std::int64_t leaves_per_group = 1;
  std::int64_t groups = 1;      // in one plane
  std::int64_t uplinks = 1;     // cables of one group
  double bytes_per_second = 0;  // of those together
  /// That a group's uplinks lead to: uplink u to switch u % switches. A multiple of the number in the tier below.
  std::int64_t switches = 1;
};

/// A plane is a tree by itself: one rail of a rail-only fabric, or else the whole fabric.
struct FatTreeSizes {
  int planes = 1;
  std::int64_t leaf_ports = 1;     // that face NICs
  std::int64_t leaves = 1;         // in one plane
  std::vector<FatTreeTier> tiers;  // those that have uplinks, from the leaves on
  Fabric fabric;
};

FatTreeSizes fat_tree_sizes(const WiringPlan& plan);

}  // namespace ringside
