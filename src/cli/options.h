#pragma once

// Parsers of one word, and the groups of options that several commands share.

#include "cli/invocation.h"
#include "commands/commands.h"

namespace ringside::cli {

int whole_number(const std::string& word);
double number(const std::string& word);
/// "5" or "5%".
double percentage(const std::string& word);
/// The two sides of KEY=VALUE. `form` is for the error.
std::pair<std::string, std::string> two_sides(const std::string& word, const char* form);

/// --machine and --set.
CLI::Option* add_machine(Invocation& use, commands::MachineRequest& machine);
/// --nodes, --ranks-per-node, and an option for each kind of fault.
void add_size_and_faults(Invocation& use, commands::MachineRequest& machine);
void add_sweep(Invocation& use, std::vector<commands::Sweep>& sweeps);
/// --collective, --ranks, --nodes, --column and --where.
void add_log_options(Invocation& use, LogOptions& options);

}  // namespace ringside::cli
