#pragma once

#include <string>

#include "simulate/predict/estimate.h"

namespace ringside {

/// What took most of a simulated collective's time, in a few words.
std::string describe_bottleneck(const Machine& machine, const Outcome& outcome, const Chain& chain);

}  // namespace ringside
