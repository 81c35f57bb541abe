// Every member talks to its two neighbours alone. An allgather or a reduce_scatter takes n - 1 rounds of S/n bytes,
// and an allreduce both.
#include "schedules/phases.h"

namespace ringside {
namespace {

/// The root sends the farthest member's part first, and each member passes on what isn't its own.
void ring_scatter(Round& round, const Team& team, const Piece& piece, Way way) {
  const int size = team.size;
  if (!round.begin(size - 1, team, way)) return;
  if (team.me > 0) {
    if (const auto passed = round.within(team.me - 1, size))
      round.take(team.me - 1, piece.part(size - 1 - *passed, size));
  }
  if (const auto passed = round.within(team.me, size)) round.give(team.me + 1, piece.part(size - 1 - *passed, size));
}

/// Each round, all blocks that have yet to arrive move one member on.
void ring_alltoall(Round& round, const Team& team, const Piece& piece) {
  if (!round.begin(team.size - 1, team)) return;
  const int arrived = static_cast<int>(round.index()) + 1;
  const Piece moving = piece.part(team.me + arrived, team.size, team.size - arrived);
  round.receive(team.me - 1, moving);
  round.send(team.me + 1, moving);
}

}  // namespace

void ring_parts(Round& round, const Team& team, const Piece& piece, Way way) {
  if (!round.begin(team.size - 1, team, way)) return;
  // Played backwards, the phase is mirrored too, so that data always travels to the next member.
  const int next = way == Way::spread ? 1 : -1;
  const std::int64_t passed = *round.within(0, team.size - 1);
  round.take(team.me - next, piece.part(team.me - next * (passed + 1), team.size));
  round.give(team.me + next, piece.part(team.me - next * passed, team.size));
}

void collective_of_parts(Round& round, PartsPhase phase) {
  const Team team = round.everyone();
  const Piece data = round.data(team.size);
  const Collective collective = round.collective;
  if (collective == Collective::allreduce || collective == Collective::reduce_scatter) {
    phase(round, team, data, Way::reduce);
  }
  if (collective != Collective::reduce_scatter) phase(round, team, data, Way::spread);
}

void ring_rounds(Round& round) {
  using enum Collective;
  const Team team = round.everyone();
  switch (round.collective) {
    case broadcast:
    case reduce:
    case scan:
    case exscan: {
      const Piece data = round.data(segments_for(round, round.data(1).bytes(), team.size - 1));
      return stream(round, team, place_in_line(team, 0), data, round.collective);
    }
    case scatter:
      return ring_scatter(round, team, round.data(team.size), Way::spread);
    case gather:
      return ring_scatter(round, team, round.data(team.size), Way::collect);
    case alltoall:
      return ring_alltoall(round, team, round.data(team.size));
    default:
      return collective_of_parts(round, ring_parts);
  }
}

}  // namespace ringside
