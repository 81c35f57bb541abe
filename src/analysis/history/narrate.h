#pragma once

#include "analysis/history/history.h"

namespace ringside {

/// Whether it is a slowdown, shown or suspected, that still holds at the newest point.
inline bool lasts(const HistoryChange& change) {
  return change.episode.state <= Episode::State::suspected && !change.gone;
}

/// Adds the findings about the history's changes, and drops those changes that only show a culprit's victims.
void narrate_changes(History& history);

}  // namespace ringside
