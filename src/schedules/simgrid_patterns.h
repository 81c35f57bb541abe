#pragma once

#include "schedules/schedule.h"

// The message patterns of SimGrid 3.32's collectives, with its order of posting and its choice between blocking and
// non-blocking sends, since both affect the time. They carry no Blocks: replay needs only sizes.

namespace ringside::simgrid {

/// Fills in one step of a member, and gives the number of steps that the pattern has. A step may stay empty.
/// With a number outside the pattern, it only counts.
using Pattern = std::int64_t (*)(const Call& call, int rank, std::int64_t number, Step& step);

/// Runs `pattern` as the next phase of a longer one, in which `steps` have gone before. Gives the new total.
inline std::int64_t then(std::int64_t steps, Pattern pattern, const Call& call, int rank, std::int64_t number,
                         Step& step) {
  return steps + pattern(call, rank, number - steps, step);
}

/// `rank`, wrapped around into the group. It is less than the group's size outside, which saves a division.
inline int wrapped(std::int64_t rank, const Call& call) {
  return static_cast<int>(rank < 0 ? rank + call.members : rank >= call.members ? rank - call.members : rank);
}

inline void send_and_receive(Step& step, int to, double bytes, int from) {
  step.send(to, bytes);
  step.receive(from);
}

// simgrid_rooted.cpp
std::int64_t flat_to_root(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t flat_from_root(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t binomial_bcast(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t flat_barrier(const Call& call, int rank, std::int64_t number, Step& step);

// simgrid_exchanges.cpp
std::int64_t allgather_at_once(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t allgather_bruck(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t growing_shift(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t alltoall_linear(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t alltoall_pair(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t alltoall_bruck(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t alltoall_default(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t alltoallv_at_once(const Call& call, int rank, std::int64_t number, Step& step);

// simgrid_reductions.cpp. `bcast` is the broadcast that the user selected.
std::int64_t reduce_then_bcast(Pattern bcast, const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t allreduce_ring(Pattern bcast, const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t allreduce_doubling(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t reduce_scatter_default(const Call& call, int rank, std::int64_t number, Step& step);
std::int64_t scan_at_once(const Call& call, int rank, std::int64_t number, Step& step);

}  // namespace ringside::simgrid
