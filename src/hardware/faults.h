#pragma once

#include <cstdint>

#include "hardware/keys.h"
#include "hardware/machine.h"

namespace ringside {

/// Slows and kills the links and hosts that the section lists.
void apply_faults(const Section& faults, Machine& machine, std::uint64_t seed = 0);

}  // namespace ringside
