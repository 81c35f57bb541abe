#pragma once

#include <string>
#include <string_view>

#include "machine/keys.h"
#include "machine/machine.h"

namespace ringside {

/// Slows and kills the links and hosts that the section lists.
void apply_faults(const Section& faults, Machine& machine);

/// What both directions of a link are called together: "node3.nic0" for "node3.nic0.out", "a-b" for "a->b".
std::string cable_name(std::string_view link_name);

}  // namespace ringside
