#pragma once

#include <optional>

#include "records/manifest.h"
#include "records/run.h"

namespace ringside {

/// The ranks that a case's table is for: all, or those of rank 0's group.
int ranks_in_table(const Manifest& manifest, const Case& one);

/// An error if the case's log shows that its whole run `main` used other nodes, ranks, groups or GPUs than the plan
/// names. A warning if it changed an order of hosts that matters.
std::optional<Finding> wrong_placement_of(const Manifest& manifest, const Case& one, const Run& main);

}  // namespace ringside
