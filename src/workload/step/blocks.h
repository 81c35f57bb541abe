#pragma once

// A model is a row of blocks: the embedding, the layers and the output. This is what one block computes, sends and
// stores for one microbatch on one GPU, whatever the network.

#include <array>
#include <cstdint>
#include <vector>

#include "core/collective.h"
#include "workload/step/training.h"

namespace ringside {

enum class BlockKind : std::uint8_t { embedding, dense_layer, expert_layer, output };
constexpr std::size_t block_kinds = 4;

/// The first three communicate within a block.
enum class Parallelism : std::uint8_t { tensor, context, expert, data, pipeline };
constexpr std::size_t block_parallelisms = 3;
constexpr std::size_t parallelisms = 5;
constexpr std::array<std::string_view, parallelisms> parallelism_names{"tensor", "context", "expert", "data",
                                                                       "pipeline"};

struct BlockCalls {
  Parallelism group = Parallelism::tensor;
  Collective collective = Collective::allreduce;
  double bytes = 0;  // as nccl-tests counts them
  double count = 0;
  double overlap = 0;        // the share of them that may run beside computing
  double cover_seconds = 0;  // of the computing that doesn't depend on them
};

/// Forward, or backward with its recomputation.
struct BlockPass {
  double compute_seconds = 0;
  double launch_seconds = 0;  // the host's; the pass takes at least as long
  std::vector<BlockCalls> calls;
};

struct BlockCosts {
  BlockPass forward;
  BlockPass backward;
  double parameters = 0;         // on this GPU before sharding, without the next
  double expert_parameters = 0;  // of the experts that expert parallelism gives it
  double kept_bytes = 0;         // activations, from forward until backward
  double working_bytes = 0;      // more while it runs backward
};

struct ModelBlocks {
  std::array<BlockCosts, block_kinds> costs;
  /// In the model's order. Chunk j of stage r is number j x pp + r.
  std::vector<std::vector<BlockKind>> chunks;

  const BlockCosts& operator[](BlockKind kind) const { return costs[static_cast<std::size_t>(kind)]; }
};

/// The layout must be possible.
ModelBlocks blocks_of(const Training& training, const Layout& layout);

/// How many blocks of each kind a stage has.
std::array<int, block_kinds> blocks_in_stage(const ModelBlocks& blocks, const Layout& layout, int stage);
/// Those of a block for which this GPU keeps the optimiser's state.
double owned_parameters(const BlockCosts& block, const Layout& layout);
double optimiser_seconds(const Training& training, double parameters);

}  // namespace ringside
