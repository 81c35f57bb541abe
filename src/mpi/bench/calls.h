#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mpi/bench/groups.h"
#include "mpi/bench/payload.h"

namespace ringside::bench {

/// Makes one call so many times in a row, and returns MPI's status. The loop is inside, so that it is all that is
/// timed.
using Loop = std::function<int(int times)>;

struct Phase {
  std::string name;
  Loop loop;
};

Loop native_call(const Role& role, const Group& group, Payload& payload, const Options& options);

/// "reduce-broadcast" or "via-world"; empty if this collective has none on this group.
std::string emulation_of(Collective collective, const std::string& group);
std::vector<Phase> emulated_call(const Role& role, const Group& group, Payload& payload, const Options& options);

}  // namespace ringside::bench
