#pragma once

#include "formats/simgrid/resources.h"

namespace ringside::simgrid {

/// Adds the outermost <zone> or <cluster> and all that it holds. `loopback` joins a host to itself where no route does.
void read_root_zone(const Element& element, LinkId loopback, Resources& resources);

}  // namespace ringside::simgrid
