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

/// The folded driver is close on regular schedules. On the others it is rough, and so a last resort.
bool should_fold(const Machine& machine, const std::vector<Job>& jobs, double messages, bool asked_to) {
  constexpr double few_messages = 5e4;
  constexpr double many_messages = 1e6;
  constexpr double very_many_messages = 4e6;
  if (messages <= few_messages && !asked_to) return false;
  const RoundPlan plan = plan_rounds(machine, jobs);
  if (asked_to && plan.regular) return true;
  // Many flows at once that end at different times are the exact driver's slowest case.
  return messages > (plan.crowded ? few_messages : plan.regular ? many_messages : very_many_messages);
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
  if (method != "exact" && should_fold(machine, jobs, messages, method == "folded")) {
    if (auto outcome = simulate_folded(machine, jobs, most_folded_messages))
      return Simulated{std::move(*outcome), "folded"};
  }
  if (messages > most_exact_messages) return std::nullopt;
  return Simulated{simulate_exact(machine, jobs), "exact"};
}

}  // namespace ringside
