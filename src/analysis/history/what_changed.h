#pragma once

#include "analysis/history/history.h"

namespace ringside {

/// The layers that differ between the logs on both sides of a change's start, as `compare` finds them.
Findings what_changed_at(const History& history, const HistoryChange& change);

}  // namespace ringside
