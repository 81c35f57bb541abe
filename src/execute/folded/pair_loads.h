#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <vector>

#include "core/progress.h"
#include "libraries/plan.h"

namespace ringside {

/// When the messages start, in a step in which every member sends to every other.
struct PairStarts {
  double send_seconds = 0;    // for posting each
  double latency_factor = 1;  // on a route's latency
  bool waits_for_slow_receivers = false;
  std::vector<int> places;  // as in AllPairsPhase

  /// Of a message to the member that is `offset` further on.
  double posted_seconds(const Machine& machine, EndpointId source, EndpointId destination, int offset) const {
    const double receiver = waits_for_slow_receivers ? machine.hosts[destination].slowdown : 0;
    return places[offset] * send_seconds * std::max(machine.hosts[source].slowdown, receiver);
  }
  auto operator<=>(const PairStarts&) const = default;
};

/// The messages of such a step on each link, by the slice of time in which their latency ends.
struct PairLoads {
  static constexpr int slices =
      60;  // a power of two would put one slice of all links into the same few sets of a cache
  using BySlice = std::array<float, slices>;

  double slice_seconds = 0;
  // By link. A message counts with its share.
  std::vector<BySlice> messages;
  std::vector<double> totals;
  std::vector<EndpointId> main_receivers;  // the host that gets the most over it
  /// The slowest host, that whose last message starts latest, and a few that are far apart.
  std::vector<EndpointId> other_receivers;

  int slice_of(double seconds) const {
    return slice_seconds > 0 ? static_cast<int>(std::clamp(seconds / slice_seconds + 1e-6, 0.0, slices - 1.0)) : 0;
  }
};

/// Consecutive members on one host, who are few enough to post their sends to any one member at nearly the same time.
struct MemberRun {
  int first = 0;
  int count = 0;
  EndpointId host = 0;
};
std::vector<MemberRun> member_runs(const CollectivePlan& plan);

/// Roughly the processor time of count_pair_loads; infinite where it doesn't apply.
double seconds_to_count_pairs(const Machine& machine, const std::vector<CollectivePlan>& plans);

PairLoads count_pair_loads(const Machine& machine, const std::vector<CollectivePlan>& plans, const PairStarts& starts,
                           const OnProgress& on_progress = {});

}  // namespace ringside
