#pragma once

#include <cstdint>
#include <vector>

#include "core/error.h"
#include "execute/communicator.h"
#include "workload/workload.h"

namespace ringside {

struct Execution {
  struct Interval {
    double begin_seconds = 0;
    double end_seconds = 0;
    double transfer_seconds = 0;  // the part in which its data was under way, and it did not wait for a peer
  };
  std::vector<Interval> operations;  // in the workload's order
  double seconds = 0;                // until the last has ended
  std::uint64_t messages = 0;
  std::vector<LinkUse> links;
};

/// No operation can go on.
class Deadlock : public InputError {
 public:
  using InputError::InputError;

  double seconds = 0;
  std::vector<std::size_t> blocked;  // the operations that have begun, and wait for a peer
};

/// Runs the workload with the machine's library. Throws a Deadlock, which names an operation, if it never ends.
Execution execute(const Machine& machine, const Workload& workload, const LibrarySettings& settings = {});

}  // namespace ringside
