// The members that have the data double in each of ceil(log2 n) rounds, the farthest being served first.
#include <algorithm>

#include "schedules/phases.h"

namespace ringside {
namespace {

void binomial_edges(Round& round, const Team& team, const Piece& piece, Way way, bool in_parts) {
  const int rounds = ceil_log2(team.size);
  if (!round.begin(rounds, team, way)) return;
  const int reach = team.me == 0 ? rounds : std::countr_zero(static_cast<unsigned>(team.me));
  const auto piece_for = [&](int child, int subtree) {
    return in_parts ? piece.part(child, team.size, std::min(subtree, team.size - child)) : piece;
  };
  const int distance = 1 << (rounds - 1 - round.index());
  if (round.index() < rounds - 1 - reach) {
    round.within(0, rounds - 1 - reach);  // idle until the data arrives
  } else if (team.me % (2 * distance) != 0) {
    round.take(team.me - distance, piece_for(team.me, distance));
  } else if (team.me + distance < team.size) {
    round.give(team.me + distance, piece_for(team.me + distance, distance));
  }
}

}  // namespace

void binomial_whole(Round& round, const Team& team, const Piece& piece, Way way) {
  binomial_edges(round, team, piece, way, false);
}

void binomial_parts(Round& round, const Team& team, const Piece& piece, Way way) {
  binomial_edges(round, team, piece, way, true);
}

void binomial_rounds(Round& round) {
  using enum Collective;
  const Team team = round.everyone();
  const Piece data = round.data(team.size);
  const Collective collective = round.collective;
  // Into the root, and then out of it; a collective with a root has only one of the two.
  if (collective == gather || collective == allgather) {
    binomial_parts(round, team, data, Way::collect);
  } else if (collective != scatter && collective != broadcast) {
    binomial_whole(round, team, data, Way::reduce);
  }
  if (collective == scatter || collective == reduce_scatter) {
    binomial_parts(round, team, data, Way::spread);
  } else if (collective != gather && collective != reduce) {
    binomial_whole(round, team, data, Way::spread);
  }
}

}  // namespace ringside
