#pragma once

#include <string>
#include <vector>

#include "formats/input/input_file.h"
#include "hardware/machine.h"
#include "hardware/spec.h"

namespace ringside {

std::vector<std::string> builtin_machine_names();

/// Whether it is a SimGrid platform, which has no MachineSpec.
bool is_simgrid_platform(const InputFile& file);

/// A built-in machine's name, a YAML file, or dumps of a cluster; see dumps.h.
MachineSpec load_machine_spec(const InputFile& file, const std::vector<Override>& overrides = {});

/// A SimGrid platform too. The keys `nodes`, `ranks_per_node`, `slow_link`, `slow_rank` and
/// `slow_node` work on every machine; a platform takes the others as SimGrid's options.
Machine load_machine(const InputFile& file, const std::vector<Override>& overrides = {});

}  // namespace ringside
