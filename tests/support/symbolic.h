#pragma once

#include <cstdint>
#include <string>

#include "schedules/schedule.h"

namespace ringside {

struct SymbolicRun {
  Schedule schedule;
  Call call;
  int lanes = 1;
  int switches = 0;     // peers from call.members upwards that run steps, and begin with no data
  bool aligned = true;  // demand that what is sent at a step number is received at the same number
  /// As in NCCL: a send doesn't wait for its receive, and adding is free, so that a repeat may span adding and copying.
  bool buffered = false;
  /// Of an allreduce: a member may leave its result with the peer whose number is call.members higher.
  bool results_in_second_role = false;
};

/// Runs a schedule on data that records whose contributions each block holds. Gives what is wrong, or nothing if
/// every member ends with the collective's result, no contribution is added twice, each message's bytes are those
/// of its blocks, repeated steps really are alike, and nothing deadlocks even though every send waits for its receive.
/// The size of a block is taken from the first message.
std::string fault_in(const SymbolicRun& run);

}  // namespace ringside
