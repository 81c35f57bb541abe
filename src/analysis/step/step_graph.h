#pragma once

#include "analysis/step/stage_times.h"
#include "workload/step/pipeline.h"
#include "workload/workload.h"

namespace ringside {

/// A layout's costs, stage by stage.
struct PipelineTimes {
  explicit PipelineTimes(const PlacedLayout& placed);

  std::vector<std::shared_ptr<const StageTimes>> stages;
  std::vector<Load> sends_on;    // from each stage to the next, and from the last to the first if they interleave
  std::vector<Load> sends_back;  // the reverse of each of those
  Load tied_embedding;           // the exchange of its gradient between the first and the last stage
  Load gradient_norm;
};

/// In bytes per second. Any rate would do, as flows are scaled to it.
constexpr double step_link_rate = 1e9;

/// One step as a workload, with a rank for each stage. Each rank has Load::link_classes links of that rate.
struct StepGraph {
  struct Label {
    std::optional<Parallelism> parallelism;  // none for computing
    std::optional<PipelineTurn> turn;        // none for what happens once a step
    double launch_share = 0;                 // of computing, in which the GPU waits for the host
    std::string_view limit;                  // of a flow
  };
  static constexpr int main_stream = 0;

  Workload workload;
  std::vector<Label> labels;                // by operation
  std::vector<std::size_t> last_backwards;  // by stage
  std::size_t barrier = 0;                  // the gradient norm, for which every optimiser waits
};

StepGraph step_graph(const PlacedLayout& placed, const PipelineTimes& times, int microbatches);

}  // namespace ringside
