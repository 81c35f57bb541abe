#include "launch/estimate.h"

#include <algorithm>

#include "analysis/fit/cases.h"
#include "formats/machine/load.h"
#include "formats/plans/manifest_file.h"
#include "launch/cases.h"

namespace ringside {
namespace {

// Estimates, not measurements: starting the ranks, setting up CUDA and NCCL, and connecting.
constexpr double gpu_start_seconds = 20;
constexpr double cpu_start_seconds = 3;
constexpr double start_seconds_per_node = 0.1;
/// For a job that the simulator refuses.
constexpr double fallback_bytes_per_second = 25e9;
/// The simulation of a larger job takes seconds, and the time of a large call hardly grows any more.
constexpr int most_simulated_nodes = 16;

}  // namespace

TimeEstimate::TimeEstimate(const Manifest& manifest, const Plan& plan)
    : plan_(plan),
      machine_(manifest.machine.empty() ? load_machine_spec(uses_gpus(plan.benchmark) ? "dgx-h100" : "cpu-cluster")
                                        : *machine_of(manifest)) {}

double TimeEstimate::call_seconds(const Case& one, std::uint64_t bytes) const {
  const int nodes = std::min(one.nodes, most_simulated_nodes);
  const FitCase job{.request = {.collective = one.collective, .sizes = {bytes}, .method = "rough", .explain = false},
                    .ranks = one.ranks() / one.nodes * nodes,
                    .nodes = nodes};
  try {
    return predict(machine_for(machine_, job), job.request).runs.at(0).rows.at(0).seconds;
  } catch (const InputError&) {
    return static_cast<double>(bytes) / fallback_bytes_per_second;
  }
}

double TimeEstimate::cycle_seconds(const Case& one) {
  const auto [known, fresh] = known_.try_emplace({*one.stage, one.collective, one.nodes, one.ranks()});
  if (!fresh) return known->second;
  const Plan::Stage& stage = stage_of(plan_, *one.stage);
  const bool per_rank = plan_.benchmark == Benchmark::osu && size_is_sum_of_blocks(one.collective);
  // The sizes are a geometric series, and nccl-tests times each both in place and out of place.
  const double sizes = stage.sizes.first == stage.sizes.last ? 1 : stage.sizes.factor / (stage.sizes.factor - 1.0);
  const double calls = stage.iterations * (uses_gpus(plan_.benchmark) ? 2.0 : 1.0);
  return known->second = sizes * calls * call_seconds(one, stage.sizes.last * (per_rank ? one.ranks() : 1));
}

double TimeEstimate::launch_seconds(const Case& one) {
  return (uses_gpus(plan_.benchmark) ? gpu_start_seconds : cpu_start_seconds) + start_seconds_per_node * one.nodes +
         std::max(one.cycles, 1) * cycle_seconds(one);
}

}  // namespace ringside
