#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hardware/machine.h"

namespace ringside {

/// What can leave one side of a cut, or enter it. Rates are line rates, without protocol losses or faults, so that no
/// real run can exceed them.
struct SideLinks {
  double bytes_per_second = 0;
  std::string words;  // the terms of that rate
};

/// A way to cut a machine into sides.
struct Boundary {
  std::string noun;  // of one side
  std::function<int(EndpointId)> side_of;
  /// Of a side on which the job uses so many hosts, in so many nodes.
  std::function<SideLinks(int hosts, int nodes)> links_of;
  bool network_reduces = false;  // a switch between the sides can reduce
  bool above_switches = false;   // such a switch may lie within a side too
};

/// Around the members of each level, outermost first; then across the outermost level's trunks, or across the middle of
/// its ring, mesh or torus. They refer to the machine.
std::vector<Boundary> boundaries_of(const Machine& machine);

/// All the ways by which a host's ranks can receive: from its memory, and from outside. Nothing if memory sets no
/// limit.
std::optional<Boundary> memory_boundary(const Machine& machine);

}  // namespace ringside
