#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/input/input_file.h"
#include "hardware/machine.h"

namespace ringside {

/// Reads a SimGrid platform of version 4 or 4.1. `cfg` holds SimGrid's options as KEY:VALUE, which override the
/// file's <config>. What is not modelled is refused by name.
Machine read_simgrid_platform(const InputFile& file, const std::vector<std::string>& cfg);

/// What the same two say of maxmin/precision, which concerns a replay and not the machine.
std::optional<double> simgrid_solver_precision(const InputFile& file, const std::vector<std::string>& cfg);

}  // namespace ringside
