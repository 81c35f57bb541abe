#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ringside::simgrid {

// Numbers with SimGrid's units; without one they are seconds, bytes per second and flops per second.
// Each throws an InputError for anything else, and for a negative number.
double to_seconds(std::string_view word);
double to_bytes_per_second(std::string_view word);
double to_flops_per_second(std::string_view word);

/// The numbers of "0-3,7,9-11", in that order.
std::vector<std::uint32_t> expand_radical(std::string_view words);

}  // namespace ringside::simgrid
