#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "hardware/wiring.h"

namespace ringside {

/// The pooled uplinks of a leaf or a pod, in one direction: how many cables' worth lead to each switch above.
struct UplinkPool {
  /// Cable u leads to switch u % switches.
  UplinkPool(std::int64_t all_cables, std::int64_t switches, const CableSpeeds& faults = {});

  std::vector<double> cables;  // by switch
  double left = 0;             // their sum
  double whole = 0;            // the same without faults
};

/// The two pools that a message crosses on one tier, and how many times over it loads each.
struct PoolPair {
  const UplinkPool* up = nullptr;
  const UplinkPool* down = nullptr;
  double up_share = 1;
  double down_share = 1;
};

/// Sets the shares of a message that climbs these tiers. False if no switch at the top is in reach of both its ends.
bool spread_over_live_paths(std::span<PoolPair> tiers);

}  // namespace ringside
