#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "hardware/machine.h"

namespace ringside {

/// Whether a fault's link is "random:N" or "random:P%".
bool is_random_link(std::string_view name);

/// The names of so many of the outermost level's trunks or direct links, drawn by `seed`. A larger draw with the same
/// seed includes a smaller one.
std::vector<std::string> random_cables(const Machine& machine, std::string_view name, std::uint64_t seed);

}  // namespace ringside
