// The members form a box. A reduce_scatter runs along one dimension after the other, each on the part that the one
// before left; an allgather runs back. The outer, slower dimensions thus carry the least data.
#include <algorithm>
#include <span>

#include "schedules/phases.h"

namespace ringside {
namespace {

/// No dimension is of size 1, so this many are enough for any int.
constexpr std::size_t max_dimensions = 31;

void through_dimensions(Round& round, std::span<const Team> teams, const Piece& piece, PartsPhase phase) {
  using enum Collective;
  if (teams.empty() || round.found()) return;
  const Team& team = teams.front();
  const std::span<const Team> rest = teams.subspan(1);
  const Collective collective = round.collective;
  if (collective == alltoall) {
    exchange_along(round, team);
    return through_dimensions(round, rest, piece, phase);
  }
  // A broadcast is a scatter and an allgather; a reduce is a reduce_scatter and a gather.
  const Team with_root = team.only_if(std::all_of(rest.begin(), rest.end(), [](const Team& t) { return t.me == 0; }));
  if (collective == broadcast) {
    binomial_parts(round, with_root, piece, Way::spread);
  } else if (collective != allgather) {
    phase(round, team, piece, Way::reduce);
  }
  through_dimensions(round, rest, piece.part(team.me, team.size), phase);
  if (collective == reduce) {
    binomial_parts(round, with_root, piece, Way::collect);
  } else if (collective != reduce_scatter) {
    phase(round, team, piece, Way::spread);
  }
}

void inside_then_across_nodes(Round& round, PartsPhase phase) {
  const GroupShape& shape = round.shape;
  const std::array teams = {Team::along(round.me, shape.per_node, 1),
                            Team::along(round.me, shape.members / shape.per_node, shape.per_node)};
  through_dimensions(round, teams, round.data(shape.members), phase);
}

int dimensions_of_level(const GroupShape& shape, int level) {
  return static_cast<int>(std::count_if(shape.dimensions.begin(), shape.dimensions.end(),
                                        [level](const Dimension& other) { return other.level == level; }));
}

}  // namespace

int torus_lanes(Collective collective, const GroupShape& shape) {
  if (collective == Collective::alltoall) return 1;
  int most = 1;
  for (const Dimension& dimension : shape.dimensions)
    most = std::max(most, dimensions_of_level(shape, dimension.level));
  return 2 * most;
}

/// Each lane takes a share of the data, and its own direction and first dimension, so that all links work at once.
void torus_rounds(Round& round) {
  const GroupShape& shape = round.shape;
  const int count = static_cast<int>(shape.dimensions.size());
  std::array<Team, max_dimensions> teams;
  for (int i = 0, stride = 1; i < count; stride *= shape.dimensions[i++].size) {
    teams.at(i) = Team::along(round.me, shape.dimensions[i].size, stride, round.lane % 2 == 0 ? 1 : -1);
  }
  for (int first = 0; first < count;) {
    const int in_level = dimensions_of_level(shape, shape.dimensions[first].level);
    Team* level = teams.data() + first;
    std::rotate(level, level + round.lane / 2 % in_level, level + in_level);
    first += in_level;
  }
  const int lanes = torus_lanes(round.collective, shape);
  const Piece share = round.data(std::int64_t{shape.members} * lanes).part(round.lane, lanes);
  through_dimensions(round, std::span(teams).first(count), share, ring_parts);
}

void hierarchical_ring_rounds(Round& round) { inside_then_across_nodes(round, ring_parts); }

void hierarchical_halving_rounds(Round& round) { inside_then_across_nodes(round, doubling_parts); }

}  // namespace ringside
