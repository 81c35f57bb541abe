#pragma once

#include <cstdint>
#include <vector>

#include "execute/exact.h"

namespace ringside {

/// Consecutive rounds in which a member's one message changes its distance or its length at a steady rate.
struct Sweep {
  std::int64_t first = 0;
  std::int64_t count = 0;
};

/// What the folded driver can leave out of some plans, judged from the last member of the first.
struct RoundSampling {
  std::vector<Sweep> sweeps;   // to be sampled, ascending
  bool samples_sends = false;  // of a step that sends to very many members
  double messages = 0;         // that remain to be followed, roughly; reading a skipped one counts for a little
  double max_in_round = 0;
  double distinct_sends = 0;  // roughly, without sampling; a step that repeats counts once
  bool dense = false;         // each member sends to many at once
  /// All rounds lie in long repeats, whose period is measured, or there are just one or two dense ones. Otherwise
  /// members that are rounds apart may share links, which the folded driver doesn't see.
  bool tolerates_drift = false;
};

/// Fewer rounds or sends than this are all followed.
constexpr std::int64_t min_to_sample = 200;
/// Of these, so many at either end are followed anyway.
constexpr std::int64_t ends_followed = 8;

/// A round that repeats more often than this has its period measured.
constexpr std::int64_t long_repeat = 32;

RoundSampling choose_sampling(const Machine& machine, const std::vector<CollectivePlan>& plans);

}  // namespace ringside
