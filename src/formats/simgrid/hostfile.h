#pragma once

#include <string>
#include <vector>

#include "hardware/machine.h"

namespace ringside {

/// Reads a host or a range per line, where NAME:N stands for N such lines. Ranks take the entries in turn.
std::vector<EndpointId> read_hostfile(const std::string& path, const Machine& machine);

/// All hosts as SimGrid orders them without a hostfile: by the bytes of their names, so node-10 before node-2.
std::vector<EndpointId> hosts_by_name(const Machine& machine);

/// The hosts of a replay's ranks: from the hostfile if one is named, else by name if asked, else node after node.
std::vector<EndpointId> replay_hosts(const Machine& machine, const std::string& hostfile, bool by_name, int ranks);

}  // namespace ringside
