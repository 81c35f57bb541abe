#pragma once

#include "hardware/shape.h"
#include "hardware/spec.h"

namespace ringside {

/// The nodes that `hosts` lists, leaf by leaf, or those of them that `nodelist` picks. Null if the machine names none.
std::shared_ptr<const NodePlaces> read_node_places(const MachineSpec& spec);

}  // namespace ringside
