#pragma once

#include <vector>

namespace ringside {

/// The layers of each chunk, as evenly as can be. The last also has the output layer, which counts as
/// `output_layers` of the others. If that is 0, the chunks at the two ends are the first to get fewer.
std::vector<int> deal_layers(int layers, int chunks, double output_layers);

/// One pass of one microbatch through one of a stage's chunks.
struct PipelineTurn {
  int chunk = 0;
  int microbatch = 0;
  bool backward = false;
};

struct PipelineShape {
  int stages = 1;
  int chunks = 1;  // per stage
  int microbatches = 1;
};

/// What a stage does in 1F1B, or in its interleaved form, in order.
std::vector<PipelineTurn> pipeline_turns(const PipelineShape& shape, int stage);

}  // namespace ringside
