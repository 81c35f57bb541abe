// In 1F1B a stage first runs enough forward passes to fill the stages after it, then one forward and one backward in
// turn, and then the backward passes that are left. Interleaving takes the microbatches in rounds of one for each
// stage: a round goes through the stage's first chunk, then through its second, and so on, and backward in reverse.
// Where the stages don't divide the microbatches, the rounds are a little larger.

#include "workload/step/pipeline.h"

#include <algorithm>
#include <cmath>

namespace ringside {

std::vector<int> deal_layers(int layers, int chunks, double output_layers) {
  std::vector<int> dealt(chunks, (layers + chunks - 1) / chunks);
  if (output_layers > 0) {
    // A chunk ends with the layer that completes its share of the work.
    for (int chunk = 0, begin = 0; chunk < chunks; begin += dealt[chunk++]) {
      const double end = std::ceil((chunk + 1) * (layers + output_layers) / chunks);
      dealt[chunk] = static_cast<int>(std::min<double>(end, layers)) - begin;
    }
    return dealt;
  }
  const int excess = dealt.front() * chunks - layers;
  for (int turn = 0; turn < excess; ++turn) --dealt[turn % 2 == 0 ? chunks - 1 - turn / 2 : turn / 2];
  return dealt;
}

std::vector<PipelineTurn> pipeline_turns(const PipelineShape& shape, int stage) {
  const int rounds = std::max(1, shape.microbatches / shape.stages);
  std::vector<PipelineTurn> forwards;
  int largest_round = 0;
  for (int round = 0, first = 0; round < rounds; ++round) {
    const int size = shape.microbatches / rounds + (round < shape.microbatches % rounds ? 1 : 0);
    for (int chunk = 0; chunk < shape.chunks; ++chunk) {
      for (int microbatch = first; microbatch < first + size; ++microbatch) forwards.push_back({chunk, microbatch});
    }
    first += size;
    largest_round = std::max(largest_round, size);
  }
  const int later = shape.stages - stage - 1;
  const std::size_t warm_up = shape.chunks == 1 ? later : 2 * later + (shape.chunks - 1) * largest_round;
  std::vector<PipelineTurn> turns;
  for (std::size_t at = 0; at < forwards.size() + warm_up; ++at) {
    if (at < forwards.size()) turns.push_back(forwards[at]);
    if (at < warm_up) continue;
    const PipelineTurn& mirrored = forwards[at - warm_up];
    turns.push_back({shape.chunks - 1 - mirrored.chunk, mirrored.microbatch, true});
  }
  return turns;
}

}  // namespace ringside
