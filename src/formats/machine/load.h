#pragma once

#include <string>
#include <vector>

#include "hardware/machine.h"
#include "hardware/spec.h"

namespace ringside {

std::vector<std::string> builtin_machine_names();

/// Whether `name` is a SimGrid platform, which has no MachineSpec.
bool is_simgrid_platform(const std::string& name);

/// A built-in machine's name, or the path of a YAML file.
MachineSpec load_machine_spec(const std::string& name, const std::vector<Override>& overrides = {});

/// A SimGrid platform too. The keys `nodes`, `ranks_per_node`, `slow_link`, `slow_rank` and
/// `slow_node` work on every machine; a platform takes the others as SimGrid's options.
Machine load_machine(const std::string& name, const std::vector<Override>& overrides = {});

/// Whether the user gave this key, such as "nodes".
bool overrides_key(const std::vector<Override>& overrides, std::string_view key);

/// Whether ranks take hosts as in SimGrid: on a platform whose nodes and ranks per node the user left alone.
bool hosts_go_by_name(const std::string& name, const std::vector<Override>& overrides);

}  // namespace ringside
