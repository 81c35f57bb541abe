#pragma once

#include <cstdint>
#include <vector>

#include "execute/communicator.h"
#include "workload/workload.h"

namespace ringside {

struct Execution {
  struct Interval {
    double begin_seconds = 0;
    double end_seconds = 0;
  };
  std::vector<Interval> operations;  // in the workload's order
  double seconds = 0;                // until the last has ended
  std::uint64_t messages = 0;
};

/// Runs the workload with the machine's library. Throws an InputError that names an operation if it deadlocks.
Execution execute(const Machine& machine, const Workload& workload, const LibrarySettings& settings = {});

}  // namespace ringside
