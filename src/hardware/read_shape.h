#pragma once

#include <string>

#include "hardware/shape.h"
#include "hardware/spec.h"

namespace ringside {

/// The levels' names, kinds and sizes and the number of nodes, with the outermost level resized to hold `nodes`.
/// It builds nothing, and so leaves the capacities and the switches out.
Shape read_shape(const MachineSpec& spec);

/// What the machine calls a node: "node", or "package" where --nodes counts those.
std::string node_noun_of(const Shape& shape);

}  // namespace ringside
