#pragma once

#include <vector>

#include "analysis/compare/pairing.h"

namespace ringside {

struct ExplainedPair {
  Comparison comparison;
  std::vector<Finding> findings;  // their messages don't name the comparison
};

/// Judges the sizes of one pair, and says what changed and how far the answer can be trusted.
ExplainedPair explain_pair(const RunPair& pair, const CompareOptions& options);

/// The layers that differ, where there are no times to compare.
Findings explain_untimed(const RunPair& pair);

}  // namespace ringside
