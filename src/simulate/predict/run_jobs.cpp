#include "simulate/predict/run_jobs.h"

#include <algorithm>

namespace ringside {
namespace {

/// About a minute of simulation.
constexpr double most_exact_messages = 4e7;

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

std::optional<Simulated> run_jobs(const Machine& machine, const std::vector<Job>& jobs, const std::string& /*method*/) {
  if (rough_message_count(jobs) > most_exact_messages) return std::nullopt;
  return Simulated{simulate_exact(machine, jobs), "exact"};
}

}  // namespace ringside
