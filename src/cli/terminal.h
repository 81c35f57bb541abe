#pragma once

namespace ringside::cli {

constexpr int interrupted_status = 130;

/// Runs the command that the program's arguments name, prints its result or its error, and gives the exit status.
int run_on_terminal(int argc, const char* const* argv);

}  // namespace ringside::cli
