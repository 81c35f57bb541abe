#pragma once

#include <string>
#include <vector>

#include "machine/machine.h"

namespace ringside {

/// Reads one host name per line, where NAME:N stands for N such lines. Ranks take the entries in turn.
std::vector<EndpointId> read_hostfile(const std::string& path, const Machine& machine);

/// All hosts as SimGrid orders them without a hostfile: by the bytes of their names, so node-10 before node-2.
std::vector<EndpointId> hosts_by_name(const Machine& machine);

}  // namespace ringside
