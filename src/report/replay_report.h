#pragma once

#include "execute/replay/replay.h"
#include "report/report.h"

namespace ringside {

Report replay_report(const ReplayResult& result);
/// One line for each point of a sweep.
Report replay_sweep_report(const std::vector<ReplayResult>& results);

Document replay_document(const ReplayResult& result);
Document replay_sweep_document(const std::vector<ReplayResult>& results);

/// The mean over ranks of each of their times.
RankTimes mean_rank(const ReplayResult& result);

}  // namespace ringside
