#pragma once

#include "analysis/history/history.h"

namespace ringside {

/// What the points can and can't show: missing hosts and jobs, series that are too short or too noisy. A
/// job that can be judged and has no slowdown gets the proof.
Findings coverage_of(const History& history);

}  // namespace ringside
