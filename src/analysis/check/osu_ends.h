#pragma once

#include <vector>

#include "core/finding.h"
#include "records/run.h"

namespace ringside {

/// A note for each OSU run that seems to have stopped before its largest size.
Findings notes_on_osu_ends(const std::vector<Run>& runs);

}  // namespace ringside
