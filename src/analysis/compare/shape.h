#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/compare.h"

namespace ringside {

/// Sets the comparison's shape, summary and quoted size from its sizes and verdict.
void describe_change(Comparison& comparison);

/// "at 1 KiB", "at 1 KiB and 4 KiB", or "at 9 sizes from 1 KiB to 8 GiB", for ascending sizes.
std::string at_sizes(const std::vector<std::uint64_t>& sizes);

std::vector<std::uint64_t> sizes_judged(const Comparison& comparison, Change verdict);

}  // namespace ringside
