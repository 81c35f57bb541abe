#pragma once

#include "core/finding.h"
#include "records/run.h"

namespace ringside {

/// Reads the time-outs of PyTorch's watchdog: who waited and, unless the log shows another cause, for whom.
void explain_waits(const Run& run, bool cause_known, Findings& findings);

}  // namespace ringside
