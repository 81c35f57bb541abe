#pragma once

#include <cstdint>
#include <random>
#include <vector>

#include "records/timeline.h"

namespace ringside {

enum class SeededFault : std::uint8_t {
  none,
  host_stalls,
  process_dies,
  gpu_stops,
  gpu_never_starts,
  call_skipped,
  calls_swapped,
  wrong_size,
  wrong_type,
  wrong_kind,
};

struct SimulatedHang {
  std::vector<RankDump> dumps;
  int ranks = 0;
  int culprit = 0;
};

/// A job of 8 to 48 ranks in tensor, pipeline and data groups, run until nothing moves. Its hosts run ahead of its
/// GPUs, and its buffers wrap. With `loses_a_dump`, an innocent rank leaves none.
SimulatedHang simulate_hang(SeededFault fault, bool loses_a_dump, std::mt19937& random);

}  // namespace ringside
