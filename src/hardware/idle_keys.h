#pragma once

#include <string>
#include <vector>

#include "hardware/shape.h"
#include "hardware/spec.h"

namespace ringside {

/// A sentence for each key of a fabric that the user gave, and that changes nothing in the machine as it was built.
std::vector<std::string> idle_key_notes(const MachineSpec& spec, const Shape& shape);

}  // namespace ringside
