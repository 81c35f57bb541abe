#pragma once

#include <cstdint>
#include <vector>

#include "hardware/machine.h"

namespace ringside {

/// One of several neighbouring rounds, which stands for them all.
struct RoundSample {
  std::int64_t number = 0;
  double rounds = 1;
};

/// Whether rounds at similar distances between hosts load the links alike, as where traffic is spread over switches.
bool loads_vary_smoothly(const Machine& machine);
bool loads_vary_smoothly(const Level& level, bool innermost);

/// Samples of rounds 0 to count - 1, in each of which every member sends to the one at a distance that grows with the
/// round. On a regular machine the load changes quickly only at short distances, and so the `near` rounds at either end
/// are all taken, and the others in strata that widen towards the middle.
std::vector<RoundSample> sample_rounds(std::int64_t count, std::int64_t near);

}  // namespace ringside
