#pragma once

#include "analysis/history/history.h"

namespace ringside {

/// What no series of times shows, because it interrupts one: runs that failed, a host that lost GPUs, and a sweep
/// whose sizes were all exchanged.
Findings breaks_in(const History& history);

}  // namespace ringside
