#pragma once

#include <vector>

#include "analysis/compare.h"
#include "analysis/compare/pairing.h"

namespace ringside {

/// The sizes that both sides have, ascending, each with its verdict.
std::vector<SizeComparison> compare_sizes(const RunPair& pair, const CompareOptions& options);

/// The logarithm of the new time over the base's.
double log_change(const SizeComparison& size);

/// Whether the slowest samples grew much more than the median.
bool tail_grew(const SizeComparison& size);

/// A stable size that changed outranks the unstable ones, and a slower one outranks a faster.
Change verdict_of_sizes(const std::vector<SizeComparison>& sizes);

}  // namespace ringside
