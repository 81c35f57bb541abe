#pragma once

#include <memory>
#include <string>
#include <vector>

namespace ringside {

class Synthesiser;

/// One direction in which a group extends over the machine.
struct Dimension {
  int size = 1;
  int level = 0;  // the dimensions of one mesh or torus share it
  bool inside_node = false;
  bool grid = false;  // part of a ring, mesh or torus
  bool wraps = true;  // false on a mesh
};

/// Where a group's members lie, for the algorithms that care. A member's position is its place in the order of hosts.
struct GroupShape {
  int members = 1;
  bool is_world = true;
  std::vector<int> member_at;    // by position; empty if members and positions are the same
  std::vector<int> position_of;  // the reverse

  int per_node = 1;  // 0 if the group's nodes hold different numbers of its members

  /// Innermost first and none of size 1. Their sizes multiply to `members` only if the group fills a box.
  std::vector<Dimension> dimensions;

  /// Consecutive positions that share one connection to a reducing switch, which is peer number `members`.
  int per_switch_port = 1;
  std::string why_no_switch = "the machine has no reducing switch or tree network";  // empty if there is one

  /// Makes schedules for the graph of links between the positions. Null if the group spans no such graph.
  std::shared_ptr<const Synthesiser> synthesiser;

  /// What a message could have carried during its latency. Pipelines choose their segments by it.
  double latency_bytes = 16384;
};

}  // namespace ringside
