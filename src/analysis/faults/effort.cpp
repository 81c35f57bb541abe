#include "analysis/faults/effort.h"

#include <algorithm>

#include "execute/predict/run_plans.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/placed_group.h"
#include "schedules/catalogue.h"
#include "workload/groups.h"

namespace ringside {
namespace {

constexpr std::size_t most_diagnosed_sizes = 16;
// NCCL's calls are folded, and cost in proportion to their ranks.
constexpr int most_diagnosed_gpus = 2560;
constexpr int most_gpus_at_all_sizes = 512;
// An MPI message takes about a microsecond to simulate, and the faults need some fifty curves.
constexpr int most_diagnosed_ranks = 4096;
constexpr double most_messages_per_curve = 5e4;

/// At the job's largest size; 0 if the algorithm can't run.
double messages_sent_by(const Algorithm& algorithm, const Machine& machine, const FitCase& job) {
  if (algorithm.rounds == nullptr || !algorithm.does(job.request.collective)) return 0;
  const Groups groups = make_groups(machine, job.request.grouping);
  MpiCostModel costs(machine);
  const PlacedGroup group = place_group(machine, groups.front(), groups.size() == 1, costs);
  if (!why_unavailable(algorithm, *group.shape).empty()) return 0;
  const int members = group.shape->members;
  const std::uint64_t blocks = size_is_sum_of_blocks(job.request.collective) ? members : 1;
  const Call call{.collective = job.request.collective, .members = members, .count = job.points.back().bytes / blocks};
  return std::max(1.0, rough_message_count({plan_on(group, algorithm, call)}) * static_cast<double>(groups.size()));
}

}  // namespace

std::size_t affordable_sizes(const MachineSpec& spec, const Machine& machine, const FitCase& job) {
  if (job.ranks > (machine.nccl ? most_diagnosed_gpus : most_diagnosed_ranks)) return 0;
  if (machine.nccl) return job.ranks <= most_gpus_at_all_sizes ? most_diagnosed_sizes : most_diagnosed_sizes / 2;
  const Algorithm* used = find_algorithm(simulate_case(spec, job).back().algorithm);
  const double messages = std::max<double>(job.ranks, used != nullptr ? messages_sent_by(*used, machine, job) : 0);
  const auto sizes = static_cast<std::size_t>(most_messages_per_curve / messages);
  return sizes < 2 ? 0 : std::min(sizes, most_diagnosed_sizes);
}

std::vector<std::string> affordable_algorithms(const Machine& machine, const FitCase& job) {
  std::vector<std::string> names;
  if (machine.nccl) {
    PredictRequest request = job.request;
    request.algorithm = "all";
    request.sizes = {job.points.back().bytes};
    for (const Run& run : predict(machine, request).runs) names.push_back(run.labels.at("algorithm"));
    return names;
  }
  constexpr double curves_per_algorithm = 3;
  const double most = curves_per_algorithm * most_messages_per_curve / static_cast<double>(job.points.size());
  for (const Algorithm& algorithm : all_algorithms()) {
    const double messages = messages_sent_by(algorithm, machine, job);
    if (messages > 0 && messages <= most) names.emplace_back(algorithm.name);
  }
  return names;
}

}  // namespace ringside
