#pragma once

#include "hardware/keys.h"
#include "hardware/machine.h"

namespace ringside {

class Hierarchy;

/// Slows and kills the links and hosts that the section lists. `wired` is the machine's topology, if it has levels.
void apply_faults(const Section& faults, Machine& machine, Hierarchy* wired = nullptr);

}  // namespace ringside
