#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "hardware/spec.h"
#include "records/manifest.h"

namespace ringside {

/// How long the launches of a plan in stages take on a healthy cluster: on its machine, or else on a usual one.
class TimeEstimate {
 public:
  TimeEstimate(const Manifest& manifest, const Plan& plan);

  /// Of the timed calls of one sweep.
  double cycle_seconds(const Case& one);
  /// With starting and ending, but without any wait in a queue.
  double launch_seconds(const Case& one);

 private:
  double call_seconds(const Case& one, std::uint64_t bytes) const;

  const Plan& plan_;
  MachineSpec machine_;
  std::map<std::tuple<StageKind, Collective, int, int>, double> known_;  // by nodes and ranks too
};

}  // namespace ringside
