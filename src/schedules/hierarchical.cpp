// One member leads each node. Binomial trees join the others to it, and only the leaders use the network.
#include "schedules/phases.h"

namespace ringside {

void hierarchical_rounds(Round& round) {
  using enum Collective;
  const GroupShape& shape = round.shape;
  const Team node = Team::along(round.me, shape.per_node, 1);
  const Team leaders = Team::along(round.me, shape.members / shape.per_node, shape.per_node).only_if(node.me == 0);
  const Piece data = round.data(shape.members);
  const Piece nodes_part = data.part(leaders.me, leaders.size);
  switch (round.collective) {
    case broadcast:
      binomial_whole(round, leaders, data, Way::spread);
      return binomial_whole(round, node, data, Way::spread);
    case reduce:
      binomial_whole(round, node, data, Way::reduce);
      return binomial_whole(round, leaders, data, Way::reduce);
    case scatter:
      binomial_parts(round, leaders, data, Way::spread);
      return binomial_parts(round, node, nodes_part, Way::spread);
    case gather:
      binomial_parts(round, node, nodes_part, Way::collect);
      return binomial_parts(round, leaders, data, Way::collect);
    case allgather:
      binomial_parts(round, node, nodes_part, Way::collect);
      bruck_parts(round, leaders, data, Way::spread);
      return binomial_whole(round, node, data, Way::spread);
    case reduce_scatter:
      binomial_whole(round, node, data, Way::reduce);
      bruck_parts(round, leaders, data, Way::reduce);
      return binomial_parts(round, node, nodes_part, Way::spread);
    default:
      binomial_whole(round, node, data, Way::reduce);
      doubling_sum(round, leaders, data);
      return binomial_whole(round, node, data, Way::spread);
  }
}

}  // namespace ringside
