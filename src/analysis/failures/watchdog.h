#pragma once

#include "core/finding.h"
#include "records/run.h"

namespace ringside {

/// From the time-outs of PyTorch's watchdog: who waited and, unless another `cause_known`, whom they waited for.
void explain_waits(const Run& run, bool cause_known, Findings& findings);

}  // namespace ringside
