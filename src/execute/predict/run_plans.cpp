#include "execute/predict/run_plans.h"

#include <algorithm>

#include "execute/folded/rounds.h"

namespace ringside {
namespace {

/// Up to this many, the exact driver takes a second or two.
constexpr double few_messages = 1e6;
/// Likewise a tenth of a second, for those who simulate many sizes while a person waits.
constexpr double few_rough_messages = 1e5;
/// Measuring the period of a sweep would cost half as much as simulating this many.
constexpr double few_swept_messages = 2.5e6;
/// Many flows at once that end at different times are the exact driver's slowest case.
constexpr double few_dense_messages = 5e4;

/// Folding merges routes that differ in latency, which matters in a call that lasts only a few latencies.
bool is_ruled_by_latencies(const Machine& machine, double seconds) {
  constexpr double latencies = 50;
  const auto is_long = [&](const Level& level) { return latencies * level.latency_seconds > seconds; };
  return std::any_of(machine.shape.levels.begin(), machine.shape.levels.end(), is_long);
}

/// Nothing if the exact driver should run instead, or if the plans are too large to fold.
std::optional<Outcome> fold_if_sound(const Machine& machine, const std::vector<CollectivePlan>& plans, double messages,
                                     const RunOptions& options) {
  const bool asked_to = options.method == "folded";
  if (messages <= few_dense_messages && !asked_to) return std::nullopt;
  const RoundSampling sampling = choose_sampling(machine, plans);
  if (messages <= (options.rough ? few_rough_messages : few_messages) && !sampling.dense && !asked_to)
    return std::nullopt;
  // Beyond this many, a result that may be some percent off is better than a long wait, or than none.
  const double exact_budget = sampling.dense             ? few_dense_messages
                              : options.rough            ? few_rough_messages
                              : !sampling.sweeps.empty() ? few_swept_messages
                                                         : max_exact_messages;
  const bool last_resort = messages > exact_budget;
  std::optional<FoldedOutcome> folded = simulate_folded(machine, plans, sampling, last_resort && !options.rough);
  if (!folded) return std::nullopt;
  const bool sound = (folded->in_step || sampling.tolerates_drift) &&
                     !(sampling.dense && is_ruled_by_latencies(machine, folded->outcome.seconds));
  if (sound || last_resort) return std::move(folded->outcome);
  return std::nullopt;
}

}  // namespace

double rough_message_count(const std::vector<CollectivePlan>& plans) {
  const CollectivePlan& plan = plans.front();
  // The first member is left out: as the root, it may send far more than the others.
  const int samples = std::min(plan.call.members - 1, 4);
  double transfers = 0;
  Step step;
  for (int member = plan.call.members - samples; member < plan.call.members; ++member) {
    for (Turn turn{.member = member}; plan.schedule(plan.call, turn, step); step.clear()) {
      transfers += static_cast<double>(step.transfers.size() * step.repeat);
      turn.number += step.repeat;
    }
    step.clear();
  }
  return transfers / 2 / std::max(samples, 1) * plan.call.members * plan.lanes * static_cast<double>(plans.size());
}

std::optional<MethodOutcome> run_plans(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                       const RunOptions& options) {
  const double messages = rough_message_count(plans);
  if (options.method != "exact") {
    std::optional<Outcome> outcome = fold_if_sound(machine, plans, messages, options);
    if (outcome) return MethodOutcome{std::move(*outcome), "folded"};
  }
  if (messages > max_exact_messages) return std::nullopt;
  return MethodOutcome{simulate_exact(machine, plans), "exact"};
}

}  // namespace ringside
