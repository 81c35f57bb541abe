// KernBench's intercube_allreduce. Every message carries the whole vector. Inside a package the dies reduce along
// each dimension in turn towards a root die; the roots exchange between packages; the sum goes back the way it came.
#include "schedules/phases.h"

namespace ringside {
namespace {

/// Each round, a member adds what it receives, and passes it on in the next.
void pass_on_and_add(Round& round, const Team& team, Piece vector) {
  if (!round.begin(team.size - 1, team)) return;
  vector.blocks.relayed = round.within(1, team.size).has_value();
  round.receive(team.me - 1, vector, true);
  round.send(team.me + 1, vector);
}

/// Runs the dimensions from `index` on. `active` is false for a die that has handed its sum to another.
void through_dies(Round& round, bool from_centre, std::size_t index, int stride, bool active) {
  if (index == round.shape.dimensions.size()) return;
  const Dimension& dimension = round.shape.dimensions[index];
  const Team team = Team::along(round.me, dimension.size, stride).only_if(active);
  const Piece vector = round.data(1);
  const int root = dimension.inside_node && from_centre ? team.size / 2 : 0;
  const TreePlace place = place_in_line(team, root);
  if (dimension.inside_node) {
    stream(round, team, place, vector, Collective::reduce);
    through_dies(round, from_centre, index + 1, stride * team.size, active && team.me == root);
    return stream(round, team, place, vector, Collective::broadcast);
  }
  if (dimension.wraps) {
    pass_on_and_add(round, team, vector);
  } else {
    stream(round, team, place, vector, Collective::allreduce);
  }
  through_dies(round, from_centre, index + 1, stride * team.size, active);
}

}  // namespace

void centre_root_rounds(Round& round) { through_dies(round, true, 0, 1, true); }

void corner_root_rounds(Round& round) { through_dies(round, false, 0, 1, true); }

}  // namespace ringside
