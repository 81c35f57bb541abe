// Partners at distances 1, 2, 4... exchange, in log2 n rounds. Recursive doubling sends all it has each round.
// Halving-doubling (Rabenseifner) halves the data on the way in and doubles it on the way out.
#include "schedules/phases.h"

namespace ringside {
namespace {

/// The power of two of a team's members that does the exchanges. Among the first members, each even one stands in
/// for the odd one after it, at the cost of a round before and a round after.
struct DoublingCore {
  explicit DoublingCore(const Team& whole)
      : team(whole),
        size(static_cast<int>(std::bit_floor(static_cast<unsigned>(whole.size)))),
        extra(whole.size - size) {}

  Team team;
  int size;
  int extra;

  bool paired() const { return team.me < 2 * extra; }
  bool left_out() const { return paired() && team.me % 2 == 1; }
  int me() const { return paired() ? team.me / 2 : team.me - extra; }
  int in_team(int index) const { return index < extra ? 2 * index : index + extra; }
  bool begin_exchanges(Round& round, Way way) const {
    return round.begin(ceil_log2(size), team.only_if(!left_out()), way);
  }
  /// Spreading, from each stand-in to its partner.
  void hand_over(Round& round, const Piece& piece, Way way) const {
    if (!round.begin(extra > 0 ? 1 : 0, team.only_if(paired()), way)) return;
    left_out() ? round.take(team.me - 1, piece) : round.give(team.me + 1, piece);
  }
};

int with_bits_reversed(int index, int size) {
  int reversed = 0;
  for (int bit = 1; bit < size; bit *= 2) reversed = 2 * reversed + ((index & bit) != 0 ? 1 : 0);
  return reversed;
}

/// An allreduce may cut the data as it likes: evenly, and so that the nearest partners exchange the most.
void double_even_parts(Round& round, const DoublingCore& core, Way way) {
  if (!core.begin_exchanges(round, way)) return;
  const Piece data = round.data(core.size);
  const int count = 1 << round.index();
  const int own = with_bits_reversed(core.me(), core.size) & -count;
  const int partner = core.in_team(core.me() ^ (core.size / 2 / count));
  round.take(partner, data.part(own ^ count, core.size, count));
  round.give(partner, data.part(own, core.size, count));
}

/// Round k adds the sum of the 2^k members before one's own.
void doubling_scan(Round& round, const Team& team, const Piece& piece) {
  if (!round.begin(ceil_log2(team.size), team)) return;
  const int distance = 1 << round.index();
  if (team.me >= distance) round.receive(team.me - distance, piece, true);
  if (team.me + distance < team.size) round.send(team.me + distance, piece);
}

}  // namespace

void doubling_sum(Round& round, const Team& team, const Piece& piece) {
  const DoublingCore core(team);
  core.hand_over(round, piece, Way::reduce);
  if (core.begin_exchanges(round, Way::spread)) {
    const int partner = core.in_team(core.me() ^ (1 << round.index()));
    round.receive(partner, piece, true);
    round.send(partner, piece);
  }
  core.hand_over(round, piece, Way::spread);
}

void doubling_parts(Round& round, const Team& team, const Piece& piece, Way way) {
  const DoublingCore core(team);
  const Piece partners_part = piece.part(team.me | 1, team.size);
  const bool spreads = way == Way::spread;
  core.hand_over(round, spreads ? partners_part : piece, spreads ? Way::collect : way);
  if (core.begin_exchanges(round, way)) {
    const int count = 1 << round.index();
    const auto parts_around = [&](int index) {
      const int first = core.in_team(index & -count);
      return piece.part(first, team.size, core.in_team((index & -count) + count) - first);
    };
    const int partner = core.me() ^ count;
    round.take(core.in_team(partner), parts_around(partner));
    round.give(core.in_team(partner), parts_around(core.me()));
  }
  core.hand_over(round, spreads ? piece : partners_part, Way::spread);
}

void recursive_doubling_rounds(Round& round) {
  using enum Collective;
  if (round.collective == allreduce || round.collective == barrier) {
    doubling_sum(round, round.everyone(), round.data(1));
  } else if (round.collective == scan || round.collective == exscan) {
    doubling_scan(round, round.everyone(), round.data(1));
  } else {
    collective_of_parts(round, doubling_parts);
  }
}

void halving_doubling_rounds(Round& round) {
  const Team team = round.everyone();
  const Piece data = round.data(team.size);
  if (round.collective == Collective::broadcast) {
    binomial_parts(round, team, data, Way::spread);
    doubling_parts(round, team, data, Way::spread);
  } else if (round.collective == Collective::reduce) {
    doubling_parts(round, team, data, Way::reduce);
    binomial_parts(round, team, data, Way::collect);
  } else if (round.collective == Collective::allreduce) {
    halving_doubling_sum(round);
  } else {
    collective_of_parts(round, doubling_parts);
  }
}

void halving_doubling_sum(Round& round) {
  const DoublingCore core(round.everyone());
  core.hand_over(round, round.data(core.size), Way::reduce);
  double_even_parts(round, core, Way::reduce);
  double_even_parts(round, core, Way::spread);
  core.hand_over(round, round.data(core.size), Way::spread);
}

}  // namespace ringside
