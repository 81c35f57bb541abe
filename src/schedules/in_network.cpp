// Reduction in a switch. One member per port streams the data up to the switch, and the sums stream back one segment
// behind, so that each port carries S bytes each way. An allgather is the allreduce of vectors that are zero
// outside their member's block.
#include "schedules/phases.h"

namespace ringside {
namespace {

/// Fewer than a software pipeline may take: with only two stages, this costs under 2% of the bandwidth.
constexpr int max_switch_segments = 64;

void stream_through_switch(Round& round, int ports, bool is_leader, const Piece& piece) {
  const int per_port = round.shape.per_switch_port;
  const int segments = static_cast<int>(piece.blocks.count);
  const int the_switch = ports;  // it follows the last member, and so the last leader
  const Team team = Team::along(round.me, ports + 1, per_port).only_if(is_leader);
  if (!round.begin(segments + 1, team)) return;

  const auto going_up = round.within(0, segments);
  const auto coming_down = round.within(1, segments);
  const auto sends = [&](int port) { return going_up && (round.collective != Collective::broadcast || port == 0); };
  const auto receives = [&](int port) {
    if (round.collective == Collective::broadcast) return coming_down && port != 0;
    return coming_down && (round.collective != Collective::reduce || port == 0);
  };
  if (team.me != the_switch) {
    if (receives(team.me)) round.receive(the_switch, piece.part(*coming_down, segments));
    if (sends(team.me)) round.send(the_switch, piece.part(*going_up, segments));
    return;
  }
  for (int port = 0; port < ports; ++port) {
    if (sends(port)) round.receive(port, piece.part(*going_up, segments), true);
    if (receives(port)) round.send(port, piece.part(*coming_down, segments));
  }
}

}  // namespace

void in_network_rounds(Round& round) {
  const GroupShape& shape = round.shape;
  if (shape.members == 1) return;
  const Team local = Team::along(round.me, shape.per_switch_port, 1).only_if(round.me < shape.members);
  const Piece data = round.data(segments_for(round, round.data(1).bytes(), 2, max_switch_segments));
  if (round.collective != Collective::broadcast) binomial_whole(round, local, data, Way::reduce);
  stream_through_switch(round, shape.members / shape.per_switch_port, local.me == 0, data);
  if (round.collective != Collective::reduce) binomial_whole(round, local, data, Way::spread);
}

void via_allreduce_rounds(Round& round) {
  if (round.shape.why_no_switch.empty()) {
    in_network_rounds(round);
  } else {
    halving_doubling_sum(round);
  }
}

}  // namespace ringside
