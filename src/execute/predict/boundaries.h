#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "hardware/machine.h"

namespace ringside {

/// A way to cut a machine into sides, and what can cross the cut. Rates are line rates, without protocol losses or
/// faults, so that no real run can exceed them.
struct Boundary {
  std::string noun;  // of one side
  std::function<int(EndpointId)> side_of;
  double bytes_per_second = 0;   // of one side, each way
  std::string links;             // the terms of that rate, in words
  bool network_reduces = false;  // a switch between the sides can reduce
};

/// Around the members of each level, outermost first, and across the middle of an outermost ring, mesh or torus.
std::vector<Boundary> boundaries_of(const Shape& shape);

/// All the ways by which a host's ranks can receive: from its memory, and from outside. Nothing if memory sets no
/// limit.
std::optional<Boundary> memory_boundary(const Machine& machine);

}  // namespace ringside
