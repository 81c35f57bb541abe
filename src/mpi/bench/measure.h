#pragma once

#include "mpi/bench/groups.h"
#include "mpi/bench/table.h"

namespace ringside::bench {

/// Times one size, with `count` elements in a block, on all groups at once. All ranks must call it, and get the same
/// times and the same refusal.
Measurement measure(const Series& series, const Group& group, std::size_t count, const Options& options);

}  // namespace ringside::bench
