#include "execute/folded/period.h"

#include <algorithm>
#include <functional>

namespace ringside {
namespace {

/// Runs `count` rounds exactly. `original` gives the number that each has in the plans' schedules.
double seconds_of_rounds(const Machine& machine, const std::vector<CollectivePlan>& plans, std::int64_t count,
                         const std::function<std::int64_t(std::int64_t)>& original) {
  std::vector<CollectivePlan> short_plans = plans;
  for (std::size_t at = 0; at < plans.size(); ++at) {
    short_plans[at].schedule = [&, at](const Call& call, const Turn& turn, Step& step) {
      if (turn.number >= count || !plans[at].schedule(call, {turn.member, turn.lane, original(turn.number)}, step)) {
        return false;
      }
      step.repeat = 1;
      return true;
    };
  }
  return simulate_exact(machine, short_plans, 1e-3).seconds;
}

}  // namespace

double period_of_repeat(const Machine& machine, const std::vector<CollectivePlan>& plans, std::int64_t number) {
  const auto seconds_of = [&](int repeats) {
    return seconds_of_rounds(machine, plans, repeats, [&](std::int64_t /*repeat*/) { return number; });
  };
  return (seconds_of(3 * settling_repeats) - seconds_of(settling_repeats)) / (2 * settling_repeats);
}

std::optional<double> period_of_sweep(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                      const Sweep& sweep) {
  // Fewer rounds than these leave the members too little time to drift.
  constexpr std::int64_t min_rounds = 96;
  constexpr std::int64_t max_rounds = 341;
  constexpr std::int64_t max_messages = 800000;
  const auto tasks = static_cast<std::int64_t>(plans.size()) * plans.front().call.members * plans.front().lanes;
  const std::int64_t rounds = std::min({sweep.count, max_rounds, max_messages / tasks});
  if (rounds < min_rounds) return std::nullopt;
  // Evenly spaced rounds, after some of them once more to settle.
  const std::int64_t settling = rounds / 4;
  const auto original = [&](std::int64_t number) {
    return sweep.first + (2 * (number % rounds) + 1) * sweep.count / (2 * rounds);
  };
  return (seconds_of_rounds(machine, plans, settling + rounds, original) -
          seconds_of_rounds(machine, plans, settling, original)) /
         static_cast<double>(rounds);
}

}  // namespace ringside
