#include <algorithm>
#include <array>
#include <bit>

#include "schedules/simgrid_patterns.h"

namespace ringside::simgrid {
namespace {

/// The sizes of a block, in bytes, for which SimGrid's default alltoall leaves the linear algorithm.
struct AlltoallRule {
  int from_ranks;
  double bruck_from;
  double bruck_below;
  double pair_from;
  double pair_below;
};
constexpr double never = 1e300;
constexpr auto alltoall_rules = std::to_array<AlltoallRule>({{4096, 0, 2048, never, never},
                                                             {2048, 0, 1024, never, never},
                                                             {1024, 0, 512, never, never},
                                                             {512, 0, 512, 262144, never},
                                                             {256, 0, 1024, 32768, never},
                                                             {64, 0, 1024, 262144, never},
                                                             {32, 0, 512, never, never},
                                                             {16, 4, 512, never, never},
                                                             {8, never, never, never, never},
                                                             {3, never, never, 524288, 1048576},
                                                             {0, never, never, never, never}});

std::int64_t doubling_rounds(const Call& call) { return std::bit_width<unsigned>(call.members - 1); }

}  // namespace

std::int64_t allgather_at_once(const Call& call, int rank, std::int64_t number, Step& step) {
  for (int peer = 0; number == 0 && peer < call.members; ++peer) {
    if (peer != rank) send_and_receive(step, peer, call.bytes(), peer);
  }
  return 1;
}

std::int64_t allgather_bruck(const Call& call, int rank, std::int64_t number, Step& step) {
  if (number >= 0 && number < doubling_rounds(call)) {
    const int distance = 1 << number;
    send_and_receive(step, wrapped(rank - distance, call), call.bytes() * std::min(distance, call.members - distance),
                     wrapped(rank + distance, call));
  }
  return doubling_rounds(call);
}

/// What SimGrid calls a ring: in round i, each rank sends to the one i places further on.
std::int64_t growing_shift(const Call& call, int rank, std::int64_t number, Step& step) {
  if (number >= 0 && number < call.members - 1) {
    const int to = wrapped(rank + number + 1, call);
    send_and_receive(step, to, call.bytes_for(to), wrapped(rank - number - 1, call));
    step.transfers.back().add = call.collective == Collective::reduce_scatter;
  }
  return call.members - 1;
}

std::int64_t alltoall_linear(const Call& call, int rank, std::int64_t number, Step& step) {
  if (number != 0) return 1;
  for (int i = 1; i < call.members; ++i) step.receive(wrapped(rank + i, call));
  for (int i = 1; i < call.members; ++i) step.send(wrapped(rank - i, call), call.bytes());
  return 1;
}

/// SimGrid aborts unless the ranks are a power of two. Here a rank whose partner doesn't exist skips that round.
std::int64_t alltoall_pair(const Call& call, int rank, std::int64_t number, Step& step) {
  const std::int64_t rounds = std::bit_ceil<unsigned>(call.members) - 1;
  if (number >= 0 && number < rounds) {
    const int peer = rank ^ static_cast<int>(number + 1);
    if (peer < call.members) send_and_receive(step, peer, call.bytes(), peer);
  }
  return rounds;
}

std::int64_t alltoall_bruck(const Call& call, int rank, std::int64_t number, Step& step) {
  if (number >= 0 && number < doubling_rounds(call)) {
    const int bit = 1 << number;
    const int blocks_with_bit = call.members / (2 * bit) * bit + std::max(0, call.members % (2 * bit) - bit);
    send_and_receive(step, wrapped(rank + bit, call), call.bytes() * blocks_with_bit, wrapped(rank - bit, call));
  }
  return doubling_rounds(call);
}

std::int64_t alltoall_default(const Call& call, int rank, std::int64_t number, Step& step) {
  const AlltoallRule& rule = *std::find_if(alltoall_rules.begin(), alltoall_rules.end(),
                                           [&](const AlltoallRule& row) { return call.members >= row.from_ranks; });
  const double bytes = call.bytes();
  if (bytes >= rule.bruck_from && bytes < rule.bruck_below) return alltoall_bruck(call, rank, number, step);
  if (bytes >= rule.pair_from && bytes < rule.pair_below) return alltoall_pair(call, rank, number, step);
  return alltoall_linear(call, rank, number, step);
}

std::int64_t alltoallv_at_once(const Call& call, int rank, std::int64_t number, Step& step) {
  if (number != 0) return 1;
  for (int peer = 0; peer < call.members; ++peer) {
    if (peer != rank) step.receive(peer);
  }
  for (int peer = 0; peer < call.members; ++peer) {
    if (peer != rank) step.send(peer, call.bytes_for(peer));
  }
  return 1;
}

}  // namespace ringside::simgrid
