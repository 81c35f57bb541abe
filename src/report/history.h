#pragma once

#include "analysis/history/history.h"
#include "report/report.h"

namespace ringside {

Report history_report(const History& history);
Document history_document(const History& history);

/// "step" or "drift".
std::string_view kind_of(const HistoryChange& change);
/// "slower", "suspected", "recovered", "faster", or "gone" for a slowdown that is no longer measured.
std::string_view state_of(const HistoryChange& change);
/// Each time against the series' first few, in percent; NaN where there is none.
std::vector<double> percents_since_start(const LogTimes& times);

}  // namespace ringside
