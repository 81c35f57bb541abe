#include <algorithm>
#include <bit>
#include <numeric>

#include "schedules/simgrid_patterns.h"

namespace ringside::simgrid {
namespace {

/// Above this many elements in all, reduce_scatter with unequal counts exchanges them pairwise.
constexpr std::uint64_t max_elements_for_doubling = 524288;

/// The elements that belong to `length` ranks from `first` on, as far as those exist.
std::uint64_t elements_of(const Call& call, int first, int length) {
  const auto from = call.counts.begin() + std::min(first, call.members);
  return std::accumulate(from, from + std::min<std::ptrdiff_t>(length, call.counts.end() - from), std::uint64_t{0});
}

/// Round m swaps all but the two halves' own data. Where the upper half is short of ranks, the log2(m) steps that
/// follow pass the result on to those that had no partner.
std::int64_t reduce_scatter_doubling(const Call& call, int rank, std::int64_t number, Step& step) {
  const auto bytes_outside = [&](int first, int length) {
    return static_cast<double>(elements_of(call, 0, call.members) - elements_of(call, first, length)) *
           call.element_bytes;
  };
  std::int64_t steps = 0;
  for (int m = 1; m < call.members; m *= 2) {
    const int peer = rank ^ m;
    const int own_half = rank / m * m;
    const int other_half = peer / m * m;
    if (steps++ == number && peer < call.members) {
      step.send(peer, bytes_outside(own_half, m));
      step.receive_and_add(peer);
    }
    for (int h = m / 2; h > 0 && other_half + m > call.members; h /= 2) {
      if (steps++ != number) continue;
      const int neighbour = rank ^ h;
      const int first_without = rank / (2 * h) * 2 * h + call.members - own_half - m;
      if (rank < first_without && first_without <= neighbour)
        step.blocking_send(neighbour, bytes_outside(other_half, m));
      if (neighbour < first_without && first_without <= rank) step.receive_and_add(neighbour);
    }
  }
  return steps;
}

}  // namespace

std::int64_t reduce_then_bcast(Pattern bcast, const Call& call, int rank, std::int64_t number, Step& step) {
  return then(flat_to_root(call, rank, number, step), bcast, call, rank, number, step);
}

/// 2(P-1) rounds of a P-th of the vector; the elements left over go through rank 0.
std::int64_t allreduce_ring(Pattern bcast, const Call& call, int rank, std::int64_t number, Step& step) {
  const std::uint64_t block = call.count / call.members;
  const std::int64_t rounds = block == 0 ? 0 : 2 * (call.members - 1);
  if (number >= 0 && number < rounds) {
    send_and_receive(step, wrapped(rank + 1, call), static_cast<double>(block) * call.element_bytes,
                     wrapped(rank - 1, call));
    step.transfers.back().add = number < rounds / 2;
  }
  Call rest = call;
  rest.count %= call.members;
  if (block > 0 && rest.count == 0) return rounds;
  return rounds + reduce_then_bcast(bcast, rest, rank, number - rounds, step);
}

/// Recursive doubling among a power of two. Each even rank of the first pairs lets its odd neighbour stand in for it.
std::int64_t allreduce_doubling(const Call& call, int rank, std::int64_t number, Step& step) {
  const int rounds = static_cast<int>(std::bit_width<unsigned>(call.members)) - 1;
  const int pairs = call.members - (1 << rounds);
  const bool paired = rank < 2 * pairs;
  const bool sits_out = paired && rank % 2 == 0;
  if (paired && (number == 0 || number == rounds + 1)) {
    if (sits_out == (number == 0)) {
      step.blocking_send(rank ^ 1, call.bytes());
    } else {
      step.transfers.push_back({.direction = Direction::receive, .peer = rank ^ 1, .add = !sits_out});
    }
  } else if (!sits_out && number > 0 && number <= rounds) {
    const int partner = (paired ? rank / 2 : rank - pairs) ^ (1 << (number - 1));
    const int peer = partner < pairs ? 2 * partner + 1 : partner + pairs;
    step.send(peer, call.bytes());
    step.receive_and_add(peer);
  }
  return rounds + 2;
}

std::int64_t reduce_scatter_default(const Call& call, int rank, std::int64_t number, Step& step) {
  Call whole = call;
  whole.count = call.counts.empty() ? call.count * call.members : elements_of(call, 0, call.members);
  if (std::adjacent_find(call.counts.begin(), call.counts.end(), std::not_equal_to{}) == call.counts.end()) {
    return then(flat_to_root(whole, rank, number, step), flat_from_root, call, rank, number, step);
  }
  return (whole.count > max_elements_for_doubling ? growing_shift : reduce_scatter_doubling)(call, rank, number, step);
}

std::int64_t scan_at_once(const Call& call, int rank, std::int64_t number, Step& step) {
  if (number != 0) return 1;
  step.in_order = true;
  for (int peer = 0; peer < rank; ++peer) step.receive_and_add(peer);
  for (int peer = rank + 1; peer < call.members; ++peer) step.send(peer, call.bytes());
  return 1;
}

}  // namespace ringside::simgrid
