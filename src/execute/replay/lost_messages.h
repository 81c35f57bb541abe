#pragma once

#include <deque>
#include <vector>

#include "core/finding.h"
#include "execute/replay/rank_task.h"

namespace ringside {

/// After a replay: a `deadlock` for each rank that is still blocked, the messages that nobody received, and those that
/// were larger than their receives.
std::vector<Finding> lost_message_findings(const Simulation& simulation, const std::deque<RankTask>& tasks);

}  // namespace ringside
