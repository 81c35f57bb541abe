#pragma once

#include "core/finding.h"
#include "records/run.h"

namespace ringside {

/// An error for each reason that the run's speed means nothing: wrong data, ranks that ran alone, a death or a cut.
Findings validity_of(const Run& run);

/// Adds the readers' notes about the run. Rows that were lost at its end, or in numbers, make it invalid.
void weigh_notes(const Run& run, const Findings& notes, Findings& findings);

}  // namespace ringside
