#include "analysis/faults/separate.h"

#include <algorithm>
#include <cmath>

#include "analysis/faults/match.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr double telling_ratio = 1.25;
constexpr int most_alltoall_ranks = 256;  // its simulation grows with their square

struct FollowUp {
  Collective collective = Collective::allreduce;
  bool one_rank_per_node = false;
  FitPoint size;
};

std::vector<FollowUp> follow_ups(const FaultScene& scene) {
  const Shape& shape = scene.machine.shape;
  std::vector<FollowUp> runs;
  for (const FitPoint& size : {scene.job.points.back(), FitPoint{.bytes = 1024}}) {
    for (const Collective collective : {scene.job.request.collective, Collective::sendrecv, Collective::alltoall}) {
      for (const bool one_rank : {false, true}) {
        const int ranks = shape.nodes * (one_rank ? 1 : shape.ranks_per_node);
        if (one_rank && (shape.nodes == 1 || shape.ranks_per_node == 1)) continue;
        if (collective != Collective::alltoall || ranks <= most_alltoall_ranks)
          runs.push_back({collective, one_rank, size});
      }
    }
  }
  return runs;
}

std::optional<double> follow_up_seconds(const FaultScene& scene, FitCase job, const FollowUp& run) {
  if (run.collective != job.request.collective) {
    job.request.algorithm.clear();
    job.request.protocol.clear();
  }
  job.request.collective = run.collective;
  job.request.grouping = {};
  job.nodes = scene.machine.shape.nodes;
  if (run.one_rank_per_node) job.ranks = job.nodes;
  job.points = {run.size};
  const std::optional<TimeCurve> curve = simulate_curve(scene.spec, job);
  return curve ? std::optional(curve->front()) : std::nullopt;
}

}  // namespace

std::string separating_run(const FaultScene& scene, const std::vector<FaultTrial>& tied) {
  std::string best;
  std::size_t most_gaps = 0;
  for (const FollowUp& run : follow_ups(scene)) {
    std::vector<double> times;
    std::vector<std::string> outcomes;
    for (const FaultTrial& trial : tied) {
      const std::optional<double> seconds = follow_up_seconds(scene, trial.job, run);
      if (!seconds) break;
      times.push_back(*seconds);
      outcomes.push_back(text("{} under ({})", format_seconds(*seconds), times.size()));
    }
    if (times.size() < tied.size()) continue;
    std::sort(times.begin(), times.end());
    std::size_t gaps = 0;
    for (std::size_t at = 1; at < times.size(); ++at) gaps += times[at] > telling_ratio * times[at - 1] ? 1 : 0;
    if (gaps <= most_gaps) continue;
    most_gaps = gaps;
    best = text("Run {} at {} on the same {}{}: it should take about {}.", name_of(run.collective),
                format_bytes(static_cast<double>(run.size.bytes)), scene.machine.shape.nodes > 1 ? "nodes" : "node",
                run.one_rank_per_node ? ", with one rank on each" : "", join(outcomes, ", "));
    if (gaps + 1 == tied.size()) break;
  }
  return best;
}

}  // namespace ringside
