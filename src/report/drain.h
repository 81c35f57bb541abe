#pragma once

#include <string>
#include <vector>

#include "core/verdict.h"

namespace ringside {

/// The blamed hosts, without those on which only the job's own program went wrong: it would do so on any other.
std::vector<std::string> hosts_to_drain(const Findings& findings, const Blamed& blamed);

/// One line for Slurm, such as "gpu[03,17-18]", or nothing at all. Throws an InputError for a name that Slurm or a
/// shell would take for something else.
std::string drain_list(const std::vector<std::string>& hosts);

/// The command that drains them, or where to find a long list. Empty if there is none to drain.
std::string drain_advice(const Findings& findings, const Blamed& blamed);

}  // namespace ringside
