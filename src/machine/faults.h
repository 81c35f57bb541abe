#pragma once

#include "machine/keys.h"
#include "machine/machine.h"

namespace ringside {

/// Slows and kills the links and hosts that the section lists.
void apply_faults(const Section& faults, Machine& machine);

}  // namespace ringside
