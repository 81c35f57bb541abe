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

/// Folding is within a few percent, and so it must save a good deal to be worth it.
bool is_worth_folding(const Machine& machine, const std::vector<Job>& jobs, double messages) {
  constexpr double few_messages = 5e4;
  constexpr double many_messages = 1e6;
  constexpr int crowd_per_member = 16;
  if (messages <= few_messages) return false;
  const RoundPlan plan = plan_rounds(machine, jobs);
  const double members = static_cast<double>(jobs.size()) * jobs.front().call.members;
  // Many flows at once that end at different times are the exact driver's slowest case.
  if (plan.most_in_round > crowd_per_member * members) return true;
  return messages > many_messages;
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
  if (method == "folded" || (method.empty() && is_worth_folding(machine, jobs, messages))) {
    if (auto outcome = simulate_folded(machine, jobs, most_folded_messages))
      return Simulated{std::move(*outcome), "folded"};
  }
  if (method == "folded" || messages > most_exact_messages) return std::nullopt;
  return Simulated{simulate_exact(machine, jobs), "exact"};
}

}  // namespace ringside
