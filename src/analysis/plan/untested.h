#pragma once

#include "core/finding.h"
#include "records/manifest.h"

namespace ringside {

/// The hosts that an acceptance plan's cases leave out: alone, if others run so, or across nodes, if others run so.
Findings untested_hosts_of(const Manifest& manifest);

}  // namespace ringside
