#pragma once

#include "core/finding.h"
#include "records/manifest.h"

namespace ringside {

/// Resuming must not make a crash vanish. Wrong data comes and goes, so a good launch doesn't make up for it.
void add_earlier_failures(const Manifest& manifest, Findings& findings);

}  // namespace ringside
