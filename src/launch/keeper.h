#pragma once

#include <sys/types.h>

#include "records/case.h"

namespace ringside {

/// The life of a forked process that stands between `parent` and a command. It runs the command with its output on
/// `output`, and exits with its status once all its descendants are gone. SIGTERM, or the parent's death, ends them.
/// SIGTERM and SIGCHLD must be blocked when it is called.
[[noreturn]] void keep(const CommandLine& command, int output, pid_t parent);

}  // namespace ringside
