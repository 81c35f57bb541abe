#pragma once

#include <string>
#include <vector>

#include "launch/site.h"
#include "records/case.h"

namespace ringside {

/// The launcher's command line for a case. Throws an InputError if this launcher can't run it.
CommandLine launch_command(const Case& one, const Plan& plan, const Site& site);

/// For each host of a case whose variant has a busy CPU, a process that prints a line and then spins there.
std::vector<CommandLine> busy_commands(const Case& one, const Plan& plan, const Site& site);

/// Runs `script` in the host's login shell, without asking for a password. The caller quotes what it puts in.
CommandLine ssh_command(const Plan& plan, const PlanHost& host, const std::string& script,
                        const std::vector<std::string>& options = {});

/// Runs a program once on a host, outside any container: by srun where that is the launcher, else by ssh.
CommandLine command_on_host(const std::vector<std::string>& words, const PlanHost& host, const Plan& plan,
                            const Site& site);

/// `environment`, with the plan's folders first in LD_LIBRARY_PATH.
Environment with_library_path(Environment environment, const Plan& plan, const Site& site);

/// Whether a word is the option `name`, after one hyphen or more, with or without "=VALUE".
bool has_option(const std::vector<std::string>& options, std::string_view name);

}  // namespace ringside
