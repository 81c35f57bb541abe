#pragma once

#include <vector>

#include "analysis/fit/fit.h"

namespace ringside {

/// The baseline: for each collective, fits time = latency + bus bytes / bandwidth to the points that aren't left out,
/// by the same loss as the machine, and sets every point's line_seconds.
void fit_baseline_lines(std::vector<FittedPoint>& points);

}  // namespace ringside
