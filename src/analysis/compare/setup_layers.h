#pragma once

#include "analysis/compare/layers.h"

namespace ringside {

/// Differences that are no known cause: in transports, versions, the benchmark's settings, labels and warnings.
void compare_setups(const Sides& sides, Findings& found);

}  // namespace ringside
