#include "execute/folded/round_sampling.h"

#include <algorithm>

#include "execute/folded/sampling.h"

namespace ringside {
namespace {

/// Finds the sweeps among a member's steps.
class SweepFinder {
 public:
  SweepFinder(int members, bool distance_may_change) : members_(members), distance_may_change_(distance_may_change) {}

  /// `peer` is -1 for a step that can't be part of a sweep.
  void add(std::int64_t number, int peer, std::vector<Sweep>& sweeps) {
    const int stride = (peer - peer_ + members_) % members_;
    if (peer >= 0 && peer_ >= 0 && (sweep_.count == 1 || stride == stride_) && (distance_may_change_ || stride == 0)) {
      ++sweep_.count;
    } else {
      if (sweep_.count >= min_to_sample) sweeps.push_back(sweep_);
      sweep_ = {number, 1};
    }
    peer_ = peer;
    stride_ = stride;
  }

 private:
  int members_;
  bool distance_may_change_;
  Sweep sweep_;
  int peer_ = -1;
  int stride_ = 0;
};

}  // namespace

RoundSampling choose_sampling(const Machine& machine, const std::vector<CollectivePlan>& plans) {
  constexpr double work_of_skipping = 0.1;
  constexpr double dense_sends = 16;
  const auto is_in_order = [](const CollectivePlan& plan) {
    return std::is_sorted(plan.endpoints.begin(), plan.endpoints.end());
  };
  const bool smooth = loads_vary_smoothly(machine) && std::all_of(plans.begin(), plans.end(), is_in_order);
  const auto followed_of = [](std::int64_t count) {
    return static_cast<double>(sample_rounds(count, ends_followed).size());
  };
  const auto is_send = [](const Transfer& transfer) { return transfer.direction != Direction::receive; };

  const CollectivePlan& plan = plans.front();
  RoundSampling sampling;
  SweepFinder finder(plan.call.members, smooth);
  std::int64_t repeated_rounds = 0;
  Turn turn{.member = plan.call.members - 1};
  for (Step step; plan.schedule(plan.call, turn, step); turn.number += step.repeat, step.clear()) {
    const std::int64_t sends = std::count_if(step.transfers.begin(), step.transfers.end(), is_send);
    const bool sampled = smooth && sends >= min_to_sample;
    const double followed = sampled ? followed_of(sends) : static_cast<double>(sends);
    sampling.samples_sends = sampling.samples_sends || sampled;
    sampling.messages += followed + work_of_skipping * static_cast<double>(sends);
    sampling.distinct_sends += static_cast<double>(sends);
    sampling.max_in_round = std::max(sampling.max_in_round, followed);
    if (sends == 1 && step.repeat > long_repeat) repeated_rounds += step.repeat;
    const bool single = sends == 1 && step.repeat == 1;
    finder.add(turn.number, single ? std::find_if(step.transfers.begin(), step.transfers.end(), is_send)->peer : -1,
               sampling.sweeps);
  }
  finder.add(turn.number, -1, sampling.sweeps);
  for (const Sweep& sweep : sampling.sweeps) {
    sampling.messages -= (static_cast<double>(sweep.count) - followed_of(sweep.count)) * (1 + work_of_skipping);
  }
  sampling.dense = sampling.max_in_round > dense_sends;
  sampling.tolerates_drift = repeated_rounds == turn.number || (sampling.dense && turn.number <= 2);
  const double tasks = static_cast<double>(plans.size()) * plan.call.members * plan.lanes;
  sampling.messages *= tasks;
  sampling.max_in_round *= tasks;
  sampling.distinct_sends *= tasks;
  return sampling;
}

}  // namespace ringside
