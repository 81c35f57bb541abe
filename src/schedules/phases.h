#pragma once

#include <array>
#include <bit>

#include "schedules/round.h"

namespace ringside {

// The phases from which algorithms are composed. For a team of n, "parts" are the n equal parts of the piece.

constexpr int ceil_log2(int number) { return std::bit_width(static_cast<unsigned>(number - 1)); }

/// Spreading, member i begins with part i and all end with all. Reducing, member i ends with the sum of part i.
using PartsPhase = void (*)(Round& round, const Team& team, const Piece& piece, Way way);
void ring_parts(Round& round, const Team& team, const Piece& piece, Way way);
void doubling_parts(Round& round, const Team& team, const Piece& piece, Way way);
/// Its messages wrap around the end of the piece, which must therefore be all the data.
void bruck_parts(Round& round, const Team& team, const Piece& piece, Way way);
/// Allgather, reduce_scatter, allreduce or barrier, as the round asks, from one such phase.
void collective_of_parts(Round& round, PartsPhase phase);

/// All end with the sum of the whole piece.
void doubling_sum(Round& round, const Team& team, const Piece& piece);
/// The same for all the data and all the members.
void halving_doubling_sum(Round& round);
/// Between the root and the others: the whole piece, or each member's own part.
void binomial_whole(Round& round, const Team& team, const Piece& piece, Way way);
void binomial_parts(Round& round, const Team& team, const Piece& piece, Way way);
/// In one round, sends each member of the team the blocks whose destination lies at its place along the team.
void exchange_along(Round& round, const Team& team);

/// A member's place in a tree over its team; -1 for nobody.
struct TreePlace {
  int parent = -1;
  std::array<int, 2> children = {-1, -1};
  int depth = 0;
  int height = 0;  // of the whole tree
};
/// In a line of members whose root may be any of them.
TreePlace place_in_line(const Team& team, int root);
/// Streams the piece block by block: down the tree for a broadcast, up it for a reduce, and for an allreduce both at
/// once. A scan adds on the way down.
void stream(Round& round, const Team& team, const TreePlace& place, const Piece& piece, Collective collective);
/// The number of segments that gets `bytes` through `depth` stages soonest, within a limit that bounds the simulation.
int segments_for(const Round& round, double bytes, int depth, int max_segments = 256);

// The algorithms, as catalogue.cpp lists them.
void ring_rounds(Round& round);
void recursive_doubling_rounds(Round& round);
void halving_doubling_rounds(Round& round);
void bruck_rounds(Round& round);
void pairwise_rounds(Round& round);
void direct_rounds(Round& round);
void binomial_rounds(Round& round);
void pipelined_tree_rounds(Round& round);
void double_tree_rounds(Round& round);
void torus_rounds(Round& round);
int torus_lanes(Collective collective, const GroupShape& shape);
void hierarchical_rounds(Round& round);
void hierarchical_ring_rounds(Round& round);
void hierarchical_halving_rounds(Round& round);
void in_network_rounds(Round& round);
void via_allreduce_rounds(Round& round);
void centre_root_rounds(Round& round);
void corner_root_rounds(Round& round);

}  // namespace ringside
