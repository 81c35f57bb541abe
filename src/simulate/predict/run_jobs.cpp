#include "simulate/predict/run_jobs.h"

#include <algorithm>

#include "simulate/folded/round_plan.h"
#include "simulate/folded/rounds.h"

namespace ringside {
namespace {

/// About a minute of simulation.
constexpr double most_exact_messages = 4e7;
/// About ten seconds.
constexpr double most_folded_messages = 2e7;

/// Below this, folding saves too little to be worth an error of a percent or two.
constexpr double few_messages = 1e6;
/// Many flows at once that end at different times are the exact driver's slowest case.
constexpr double few_crowded_messages = 5e4;
/// Of the time: with less drift than this, the members did move in step, as folding assumes.
constexpr double most_drift = 0.02;

/// Nothing if the exact driver should run instead, or if the jobs are too large to fold.
std::optional<Outcome> fold_if_sound(const Machine& machine, const std::vector<Job>& jobs, double messages,
                                     bool asked_to) {
  if (messages <= few_crowded_messages && !asked_to) return std::nullopt;
  const RoundPlan plan = plan_rounds(machine, jobs);
  const bool exact_is_quick = messages <= (plan.crowded ? few_crowded_messages : few_messages);
  if (exact_is_quick && !asked_to) return std::nullopt;
  std::optional<FoldedOutcome> folded = simulate_folded(machine, jobs, most_folded_messages);
  if (!folded) return std::nullopt;
  const bool in_step = folded->drift_seconds <= most_drift * folded->outcome.seconds;
  const bool last_resort = plan.crowded ? !exact_is_quick : messages > most_exact_messages;
  if (in_step || plan.regular || last_resort) return std::move(folded->outcome);
  return std::nullopt;
}

}  // namespace

double rough_message_count(const std::vector<Job>& jobs) {
  const Job& job = jobs.front();
  // The first member is left out: as the root, it may send far more than the others.
  const int samples = std::min(job.call.members - 1, 4);
  double transfers = 0;
  Step step;
  for (int member = job.call.members - samples; member < job.call.members; ++member) {
    for (Turn turn{.member = member}; job.schedule(job.call, turn, step); step.clear()) {
      transfers += static_cast<double>(step.transfers.size() * step.repeat);
      turn.number += step.repeat;
    }
    step.clear();
  }
  return transfers / 2 / std::max(samples, 1) * job.call.members * job.lanes * static_cast<double>(jobs.size());
}

std::optional<Simulated> run_jobs(const Machine& machine, const std::vector<Job>& jobs, const std::string& method) {
  const double messages = rough_message_count(jobs);
  if (method != "exact") {
    std::optional<Outcome> outcome = fold_if_sound(machine, jobs, messages, method == "folded");
    if (outcome) return Simulated{std::move(*outcome), "folded"};
  }
  if (messages > most_exact_messages) return std::nullopt;
  return Simulated{simulate_exact(machine, jobs), "exact"};
}

}  // namespace ringside
