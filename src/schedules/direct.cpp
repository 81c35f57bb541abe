// Data goes straight from where it is to where it is needed: all messages at once (direct), or to the member at
// distance k in round k (pairwise).
#include "schedules/phases.h"

namespace ringside {
namespace {

void swap_parts_at(int distance, Round& round, const Team& team, const Piece& piece) {
  round.take(team.me - distance, piece.part(team.me - distance, team.size));
  round.give(team.me + distance, piece.part(team.me, team.size));
}

void direct_parts(Round& round, const Team& team, const Piece& piece, Way way) {
  if (!round.begin(1, team, way)) return;
  for (int distance = 1; distance < team.size; ++distance) swap_parts_at(distance, round, team, piece);
}

void pairwise_parts(Round& round, const Team& team, const Piece& piece, Way way) {
  if (round.begin(team.size - 1, team, way)) swap_parts_at(static_cast<int>(round.index()) + 1, round, team, piece);
}

/// Between the root and every other member: one part of `parts` each, or the whole if `parts` is 1.
void direct_from_root(Round& round, int parts, Way way) {
  const Team team = round.everyone();
  if (!round.begin(1, team, way)) return;
  const Piece data = round.data(parts);
  if (team.me > 0) return round.take(0, data.part(team.me, parts));
  for (int peer = 1; peer < team.size; ++peer) round.give(peer, data.part(peer, parts));
}

void direct_sendrecv(Round& round, const Team& team) {
  if (!round.begin(team.size > 1 ? 1 : 0, team)) return;
  round.receive(team.me - 1, round.data(1));
  round.send(team.me + 1, round.data(1));
}

/// Between the first member and the last, which are on different nodes if any two are.
void direct_pingpong(Round& round, const Team& team) {
  const int last = team.size - 1;
  for (const Way way : {Way::spread, Way::collect}) {
    if (!round.begin(last > 0 ? 1 : 0, team, way)) continue;
    if (team.me == 0) round.give(last, round.data(1));
    if (team.me == last) round.take(0, round.data(1));
  }
}

}  // namespace

void exchange_along(Round& round, const Team& team) {
  if (!round.begin(1, team)) return;
  const int members = round.shape.members;
  const auto bound_for = [&](int peer) {
    return Piece{{.first = modulo(peer, team.size) * team.stride,
                  .count = members / team.size,
                  .stride = team.stride * team.size,
                  .run = team.stride},
                 round.data(members).block_bytes};
  };
  for (int distance = 1; distance < team.size; ++distance) {
    round.receive(team.me - distance, bound_for(team.me - distance));
    round.send(team.me + distance, bound_for(team.me + distance));
  }
}

void direct_rounds(Round& round) {
  using enum Collective;
  const Team team = round.everyone();
  switch (round.collective) {
    case broadcast:
      return direct_from_root(round, 1, Way::spread);
    case reduce:
      return direct_from_root(round, 1, Way::reduce);
    case scatter:
    case scatterv:
      return direct_from_root(round, team.size, Way::spread);
    case gather:
    case gatherv:
      return direct_from_root(round, team.size, Way::collect);
    case alltoall:
    case alltoallv:
      return exchange_along(round, team);
    case sendrecv:
      return direct_sendrecv(round, team);
    case pingpong:
      return direct_pingpong(round, team);
    default:
      return collective_of_parts(round, direct_parts);
  }
}

void pairwise_rounds(Round& round) {
  if (round.collective != Collective::alltoall && round.collective != Collective::alltoallv) {
    return collective_of_parts(round, pairwise_parts);
  }
  const Team team = round.everyone();
  if (!round.begin(team.size - 1, team)) return;
  const std::int64_t distance = round.index() + 1;
  const Piece block = round.data(team.size).part(team.me + distance, team.size);
  round.receive(team.me - distance, block);
  round.send(team.me + distance, block);
}

}  // namespace ringside
