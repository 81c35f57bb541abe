// Spread routing in a fat tree with faulty cables. A message can only use the switches that both its ends reach, and is
// divided among those in proportion to what the weaker end has left. It then loads some cables of a pool more than
// others, and the pool is charged as if all were as busy as the busiest. If a leaf has five live uplinks and shares
// two spines with its peer, their messages count 5/2 times.
//
// That is exact where the messages in a pool have one busiest cable in common, and otherwise errs on the slow side.

#include "hardware/topologies/uplink_pools.h"

#include <algorithm>

#include "core/text.h"

namespace ringside {

UplinkPool::UplinkPool(std::int64_t all_cables, std::int64_t switches, const CableSpeeds& faults)
    : left(static_cast<double>(all_cables)), whole(left) {
  constexpr std::int64_t max_switches = 1 << 20;
  if (switches > max_switches)
    throw InputError(text("single cables can fail only in a tier of at most {} switches", with_commas(max_switches)));
  cables.resize(switches);
  for (std::int64_t at = 0; at < switches; ++at)
    cables[at] = static_cast<double>(divided_up(all_cables - at, switches));
  for (const auto& [cable, speed] : faults) {
    cables[cable % switches] -= 1 - speed;
    left -= 1 - speed;
  }
}

bool spread_over_live_paths(std::span<PoolPair> tiers) {
  // By tier and switch. `open` is the part of a healthy tier's bandwidth that can pass the switch; `above` is the sum
  // of that over the switches above it.
  thread_local std::vector<std::vector<double>> open;
  thread_local std::vector<std::vector<double>> above;
  open.resize(std::max(open.size(), tiers.size()));
  above.resize(open.size());
  double total = 0;
  for (std::size_t tier = tiers.size(); tier-- > 0;) {
    const UplinkPool& up = *tiers[tier].up;
    const UplinkPool& down = *tiers[tier].down;
    open[tier].resize(up.cables.size());
    if (tier > 0) above[tier - 1].assign(tiers[tier - 1].up->cables.size(), 0);
    for (std::size_t at = 0; at < up.cables.size(); ++at) {
      double part = std::min(up.cables[at], down.cables[at]) / up.whole;
      if (tier + 1 < tiers.size()) part = std::min(part, above[tier][at]);
      open[tier][at] = part;
      (tier > 0 ? above[tier - 1][at % above[tier - 1].size()] : total) += part;
    }
  }
  if (total <= 0) return false;

  // From the leaves on, `open` becomes the part of the message that passes the switch.
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    PoolPair& pair = tiers[tier];
    pair.up_share = pair.down_share = 0;
    for (std::size_t at = 0; at < open[tier].size(); ++at) {
      double& part = open[tier][at];
      if (part <= 0) continue;
      const std::size_t below = tier > 0 ? at % open[tier - 1].size() : 0;
      part *= tier > 0 ? open[tier - 1][below] / above[tier - 1][below] : 1 / total;
      pair.up_share = std::max(pair.up_share, part * pair.up->left / pair.up->cables[at]);
      pair.down_share = std::max(pair.down_share, part * pair.down->left / pair.down->cables[at]);
    }
  }
  return true;
}

}  // namespace ringside
