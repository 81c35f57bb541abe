#pragma once

#include "hardware/machine.h"
#include "hardware/spec.h"

namespace ringside {

/// Gives the machine its communication library: the costs of messages, and the algorithms on offer.
void read_software(const MachineSpec& spec, Machine& machine);

}  // namespace ringside
