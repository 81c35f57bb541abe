#include <bit>

#include "schedules/simgrid_patterns.h"

namespace ringside::simgrid {

/// reduce, gather and gatherv: the root receives every block at once.
std::int64_t flat_to_root(const Call& call, int rank, std::int64_t number, Step& step) {
  if (number != 0) return 1;
  if (rank != call.root) {
    step.send(call.root, call.bytes());
    return 1;
  }
  const bool add = call.collective != Collective::gather && call.collective != Collective::gatherv;
  for (int peer = 0; peer < call.members; ++peer) {
    if (peer != rank) step.transfers.push_back({.direction = Direction::receive, .peer = peer, .add = add});
  }
  return 1;
}

/// scatter, scatterv and the flat broadcast: the root sends every block at once.
std::int64_t flat_from_root(const Call& call, int rank, std::int64_t number, Step& step) {
  if (number != 0) return 1;
  if (rank != call.root) {
    step.receive(call.root);
    return 1;
  }
  for (int peer = 0; peer < call.members; ++peer) {
    if (peer != rank) step.send(peer, call.bytes_for(peer));
  }
  return 1;
}

/// One receive from the parent, then a blocking send to each child, the furthest first.
std::int64_t binomial_bcast(const Call& call, int rank, std::int64_t number, Step& step) {
  const unsigned place = wrapped(rank - call.root, call);
  const int levels = std::countr_zero(place == 0 ? std::bit_ceil<unsigned>(call.members) : place);
  if (number == 0 && place != 0) step.receive(wrapped(rank - (1 << levels), call));
  if (number > 0 && number <= levels) {
    const int distance = 1 << (levels - number);
    if (static_cast<int>(place) + distance < call.members)
      step.blocking_send(wrapped(rank + distance, call), call.bytes());
  }
  return levels + 1;
}

/// Empty messages to rank 0, and back.
std::int64_t flat_barrier(const Call& call, int rank, std::int64_t number, Step& step) {
  const Call empty{.collective = Collective::gather, .members = call.members};
  if (rank == 0) return then(flat_to_root(empty, rank, number, step), flat_from_root, empty, rank, number, step);
  if (number == 0) step.blocking_send(0, 0);
  if (number == 1) step.receive(0);
  return 2;
}

}  // namespace ringside::simgrid
