// Mixed-precision Adam keeps a 16-bit weight, a gradient, and 12 bytes of master weight and moments for each parameter.
// ZeRO-1 shards the last, ZeRO-2 the gradient too, and ZeRO-3 all three. Activations are followed through the stage's
// schedule: a forward pass adds what its chunk keeps, and the backward pass frees it.

#include "workload/step/memory.h"

#include <algorithm>
#include <utility>

#include "workload/step/pipeline.h"

namespace ringside {
namespace {

double peak_activation_bytes(const Layout& layout, const ModelBlocks& blocks, int all_microbatches, int stage) {
  std::vector<double> kept(layout.vp);
  std::vector<double> working(layout.vp);
  for (int chunk = 0; chunk < layout.vp; ++chunk) {
    for (const BlockKind kind : blocks.chunks[chunk * layout.pp + stage]) {
      kept[chunk] += blocks[kind].kept_bytes;
      working[chunk] = std::max(working[chunk], blocks[kind].working_bytes);
    }
  }
  // The peak is reached within three rounds of microbatches, since later rounds repeat them.
  const int microbatches = std::min(all_microbatches, 3 * layout.pp + all_microbatches % layout.pp);
  double live = 0;
  double peak = 0;
  for (const PipelineTurn& turn : pipeline_turns({layout.pp, layout.vp, microbatches}, stage)) {
    if (turn.backward) peak = std::max(peak, live + working[turn.chunk]);
    live += turn.backward ? -kept[turn.chunk] : kept[turn.chunk];
  }
  return peak;
}

StepMemory stage_memory(const Training& training, const Layout& layout, const ModelBlocks& blocks, int stage) {
  constexpr double weight_bytes = 2;
  constexpr double optimiser_bytes = 12;
  const double gradient_bytes = training.software.bytes_per_gradient();
  const std::array<int, block_kinds> counts = blocks_in_stage(blocks, layout, stage);
  double all = 0;
  double owned = 0;
  double largest = 0;
  for (std::size_t kind = 0; kind < block_kinds; ++kind) {
    const BlockCosts& block = blocks.costs[kind];
    all += counts[kind] * (block.parameters + block.expert_parameters);
    owned += counts[kind] * owned_parameters(block, layout);
    if (counts[kind] > 0) largest = std::max(largest, block.parameters + block.expert_parameters);
  }
  StepMemory memory{stage, weight_bytes * all, gradient_bytes * all, optimiser_bytes * owned,
                    peak_activation_bytes(layout, blocks, microbatches(training, layout), stage)};
  if (layout.shards_each_microbatch()) {
    // Unsharded are only the running block's gradients, and its weights and the next block's. The master weights are
    // the shard that is gathered.
    memory.gradient_bytes = gradient_bytes * (owned + largest);
    if (layout.zero == 3) memory.weight_bytes = weight_bytes * 2 * largest;
  } else if (layout.zero >= 2) {
    memory.gradient_bytes += gradient_bytes * owned;
  }
  const StepConstants& constants = training.constants;
  const std::array degrees{layout.dp, layout.tp, layout.pp, layout.cp, layout.ep};
  const auto communicators = std::count_if(degrees.begin(), degrees.end(), [](int degree) { return degree > 1; });
  memory.runtime_bytes = constants.context_bytes + constants.communicator_bytes * static_cast<double>(communicators);
  memory.overhead_bytes = constants.allocator_slack * memory.bytes() + memory.runtime_bytes;
  return memory;
}

}  // namespace

StepMemory peak_memory(const Training& training, const Layout& layout, const ModelBlocks& blocks) {
  StepMemory peak;
  std::array<int, block_kinds> before{};
  for (int stage = 0; stage < layout.pp; ++stage) {
    // A stage with the same blocks as the one before needs less, as it has fewer microbatches under way.
    const std::array<int, block_kinds> counts = blocks_in_stage(blocks, layout, stage);
    if (std::exchange(before, counts) == counts) continue;
    const StepMemory memory = stage_memory(training, layout, blocks, stage);
    if (memory.bytes() > peak.bytes()) peak = memory;
  }
  return peak;
}

}  // namespace ringside
