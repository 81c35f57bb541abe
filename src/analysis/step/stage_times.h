#pragma once

#include "analysis/step/network.h"
#include "workload/step/blocks.h"

namespace ringside {

/// A pass over one block or several, with its calls timed.
struct TimedPass {
  double compute_seconds = 0;
  double launch_seconds = 0;                    // for which the GPU waits for the host
  std::array<Load, block_parallelisms> beside;  // calls that overlap the computing
  std::array<Load, block_parallelisms> after;   // calls that follow it

  /// If nothing else runs.
  double seconds() const;
  void add(const TimedPass& pass);
};

struct TimedBlock {
  TimedPass forward;
  TimedPass backward;
  Load gather;         // of its weights
  Load reduce;         // of its gradients
  Load reduce_shards;  // between the replicas of a shard, once a step
};

/// What a stage's blocks cost on the stage's own GPUs and links.
struct StageTimes {
  std::array<TimedBlock, block_kinds> blocks;

  const TimedBlock& operator[](BlockKind kind) const { return blocks[static_cast<std::size_t>(kind)]; }
};

/// A possible layout on a machine.
struct PlacedLayout {
  PlacedLayout(const Training& job, const Layout& chosen, StepNetwork& links)
      : training(job),
        layout(chosen),
        network(links),
        blocks(blocks_of(job, chosen)),
        per_domain(links.ranks_per_domain(chosen)) {}

  const Training& training;
  Layout layout;
  StepNetwork& network;
  ModelBlocks blocks;
  int per_domain;

  StageRanks ranks_of(int stage) const { return {per_domain, stage * layout.stage_gpus(), layout.stage_gpus()}; }
  /// Not for the pipeline.
  RankGroups groups_of(Parallelism parallelism) const;

  StageTimes times_of(int stage, bool rough) const;
  /// Of one microbatch's activations, or their gradients.
  Load send(int from_stage, int to_stage, bool rough) const;
  double optimiser_seconds_of(int stage) const;
};

}  // namespace ringside
