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

/// Whether a size has no verdict, though every new sample takes half as long again as any of the base's,
/// or its times in place bear out a lesser slowdown.
bool seems_slower(const SizeComparison& size);

/// A slower size outranks unstable ones, and those a faster one. The odd noisy size of a sweep doesn't count.
Change verdict_of_sizes(const std::vector<SizeComparison>& sizes, const CompareOptions& options);

}  // namespace ringside
