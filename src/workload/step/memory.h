#pragma once

#include "workload/step/blocks.h"

namespace ringside {

/// One GPU's peak.
struct StepMemory {
  int stage = 0;
  double weight_bytes = 0;
  double gradient_bytes = 0;
  double optimiser_bytes = 0;
  double activation_bytes = 0;
  double overhead_bytes = 0;  // CUDA, NCCL and the allocator
  double runtime_bytes = 0;   // of that, CUDA's and NCCL's, which the peak that a framework reports leaves out

  double bytes() const { return weight_bytes + gradient_bytes + optimiser_bytes + activation_bytes + overhead_bytes; }
};

/// Of the stage that needs most.
StepMemory peak_memory(const Training& training, const Layout& layout, const ModelBlocks& blocks);

}  // namespace ringside
