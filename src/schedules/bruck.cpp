// Members send over distances 1, 2, 4... around a ring, which takes ceil(log2 n) rounds for any n. With no data
// this is the dissemination barrier.
#include <algorithm>

#include "schedules/phases.h"

namespace ringside {
namespace {

/// A block travels by the binary digits of the distance to its destination, so about half move in each round.
void bruck_alltoall(Round& round, const Team& team) {
  if (!round.begin(ceil_log2(team.size), team)) return;
  const int distance = 1 << round.index();
  const int period = 2 * distance;
  const int count = team.size / period * distance + std::max(0, team.size % period - distance);
  const Piece moving{{.first = team.me + distance, .count = count, .stride = period, .run = distance},
                     round.data(team.size).block_bytes};
  round.receive(team.me - distance, moving);
  round.send(team.me + distance, moving);
}

}  // namespace

void bruck_parts(Round& round, const Team& team, const Piece& piece, Way way) {
  if (!round.begin(ceil_log2(team.size), team, way)) return;
  const int distance = 1 << round.index();
  const int count = std::min(distance, team.size - distance);
  round.take(team.me + distance, piece.part(team.me + distance, team.size, count));
  round.give(team.me - distance, piece.part(team.me, team.size, count));
}

void bruck_rounds(Round& round) {
  if (round.collective == Collective::alltoall) {
    bruck_alltoall(round, round.everyone());
  } else {
    collective_of_parts(round, bruck_parts);
  }
}

}  // namespace ringside
