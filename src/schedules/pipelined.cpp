// The data is cut into k segments that follow one another through a tree of height h, in h + k - 1 rounds.
// An allreduce sends sums down while later segments still come up, in 2h + k - 1.
#include <algorithm>
#include <cmath>

#include "schedules/phases.h"

namespace ringside {
namespace {

/// Member i has the children 2i + 1 and 2i + 2.
TreePlace place_in_heap(const Team& team) {
  const auto child = [&](int index) { return index < team.size ? index : -1; };
  return {.parent = team.me == 0 ? -1 : (team.me - 1) / 2,
          .children = {child(2 * team.me + 1), child(2 * team.me + 2)},
          .depth = ceil_log2(team.me + 2) - 1,
          .height = ceil_log2(team.size + 1) - 1};
}

/// In the tree that has 1 to `last` in order beneath the root 0, so that the odd numbers are its leaves.
int parent_in_order(int number, int last) {
  const int bit = number & -number;
  const int above = (number - bit) | (2 * bit);
  return above <= last ? above : number - bit;
}

TreePlace place_in_order(int number, int last) {
  TreePlace place{.height = ceil_log2(last + 1)};
  for (int above = number; above != 0; above = parent_in_order(above, last)) ++place.depth;
  if (number > 0) place.parent = parent_in_order(number, last);
  int offset = number == 0 ? 1 << place.height : (number & -number) / 2;
  if (number > 0 && offset > 0) place.children[0] = number - offset;
  while (number + offset > last) offset /= 2;
  if (offset > 0) place.children[1] = number + offset;
  return place;
}

/// The second tree shifts all but the root by one, which makes leaves of the members that forward in the first.
TreePlace place_in_second_tree(int member, int last) {
  TreePlace place = place_in_order(member == 0 ? 0 : member % last + 1, last);
  const auto shift_back = [last](int& number) { number = number <= 0 ? number : modulo(number - 2, last) + 1; };
  shift_back(place.parent);
  for (int& child : place.children) shift_back(child);
  return place;
}

void stream_up(Round& round, const TreePlace& place, const Piece& piece) {
  const int segments = static_cast<int>(piece.blocks.count);
  const int sends_from = place.height - place.depth;
  for (const int child : place.children) {
    if (child < 0) continue;
    if (const auto at = round.within(sends_from - 1, segments)) round.receive(child, piece.part(*at, segments), true);
  }
  if (place.parent < 0) return;
  if (const auto at = round.within(sends_from, segments)) round.send(place.parent, piece.part(*at, segments));
}

void stream_down(Round& round, const TreePlace& place, const Piece& piece, int delay, bool add) {
  const int segments = static_cast<int>(piece.blocks.count);
  const int sends_from = delay + place.depth;
  if (place.parent >= 0) {
    if (const auto at = round.within(sends_from - 1, segments))
      round.receive(place.parent, piece.part(*at, segments), add);
  }
  for (const int child : place.children) {
    if (child < 0) continue;
    if (const auto at = round.within(sends_from, segments)) round.send(child, piece.part(*at, segments));
  }
}

int stages_of(const Round& round, const TreePlace& place) {
  return round.collective == Collective::allreduce ? 2 * place.height : place.height;
}

}  // namespace

TreePlace place_in_line(const Team& team, int root) {
  TreePlace place{.depth = std::abs(team.me - root), .height = std::max(root, team.size - 1 - root)};
  if (team.me != root) place.parent = team.me < root ? team.me + 1 : team.me - 1;
  if (team.me >= root && team.me + 1 < team.size) place.children[0] = team.me + 1;
  if (team.me <= root && team.me > 0) place.children[1] = team.me - 1;
  return place;
}

int segments_for(const Round& round, double bytes, int depth, int max_segments) {
  // The minimum over k of (depth - 1 + k) x (latency + bytes / k / bandwidth).
  const double best = std::sqrt(std::max(depth - 1, 0) * bytes / round.shape.latency_bytes);
  return static_cast<int>(std::clamp(std::round(best), 1.0, static_cast<double>(max_segments)));
}

void stream(Round& round, const Team& team, const TreePlace& place, const Piece& piece, Collective collective) {
  using enum Collective;
  const int delay = collective == allreduce ? place.height : 0;
  if (place.height == 0 || !round.begin(delay + place.height + piece.blocks.count - 1, team)) return;
  if (collective == allreduce || collective == reduce) stream_up(round, place, piece);
  if (collective != reduce) stream_down(round, place, piece, delay, collective == scan || collective == exscan);
}

void pipelined_tree_rounds(Round& round) {
  const TreePlace place = place_in_heap(round.everyone());
  const int segments = segments_for(round, round.data(1).bytes(), stages_of(round, place));
  stream(round, round.everyone(), place, round.data(segments), round.collective);
}

void double_tree_rounds(Round& round) {
  const int last = round.shape.members - 1;
  const TreePlace place = round.lane == 0 ? place_in_order(round.me, last) : place_in_second_tree(round.me, last);
  const int segments = segments_for(round, round.data(1).bytes() / 2, stages_of(round, place));
  stream(round, round.everyone(), place, round.data(2 * segments).part(round.lane, 2), round.collective);
}

}  // namespace ringside
