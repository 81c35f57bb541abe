#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "core/lazy.h"
#include "core/progress.h"
#include "execute/exact.h"
#include "execute/folded/pair_loads.h"

namespace ringside {

/// Part of a schedule, in which every member sends one message of the same size to each other member.
struct AllPairsPhase {
  /// Of the send to the member that is so much further on, its place among a member's sends, from 1.
  std::vector<int> places;
  double bytes = 0;
  bool adds = false;
  bool at_once = false;  // in one step, as in `direct`; otherwise in many, as in `pairwise`
};

/// None unless the plans consist of such phases.
std::vector<AllPairsPhase> all_pairs_phases(const std::vector<CollectivePlan>& plans);

/// Times such phases from the load of each link. One object serves all plans on the same groups, from any thread.
class AllPairs {
 public:
  explicit AllPairs(const Machine& machine) : machine_(machine) {}

  /// What the busiest link needs for the phases' bytes.
  double busiest_link_seconds(const std::vector<CollectivePlan>& plans, const std::vector<AllPairsPhase>& phases) const;
  /// For phases that are all sent at once.
  Outcome run(const std::vector<CollectivePlan>& plans, const std::vector<AllPairsPhase>& phases,
              const OnProgress& on_progress = {}) const;

 private:
  const PairLoads& loads_of(const std::vector<CollectivePlan>& plans, const PairStarts& starts,
                            const OnProgress& on_progress) const;

  const Machine& machine_;
  LazyMap<PairStarts, PairLoads> loads_;
};

}  // namespace ringside
