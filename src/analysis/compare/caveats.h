#pragma once

#include <vector>

#include "analysis/compare/pairing.h"

namespace ringside {

/// Runs that failed or gave wrong data. An error among the findings makes the comparison invalid.
std::vector<Finding> validity_of(const RunPair& pair);
/// Likewise for a new run without a partner, which may have died before its first row.
std::vector<Finding> validity_of_unmatched(const Run& run);

/// What limits the trust that a comparison deserves: lone samples, unlike runs taken as repeats, missing sizes.
std::vector<Finding> caveats_of(const RunPair& pair, const Comparison& comparison);

}  // namespace ringside
