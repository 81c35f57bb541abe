#pragma once

#include "analysis/history/history.h"

namespace ringside {

/// A fleet that was slow from its first point has no trend. So the newest point is held against its prediction or its
/// threshold, as `check` does, and each job that mostly falls short is a doubt.
Findings level_of_newest_point(const History& history, const PlanOverrides& held_against);

}  // namespace ringside
