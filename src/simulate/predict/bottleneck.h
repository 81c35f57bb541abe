#pragma once

#include <string>

#include "simulate/predict/estimate.h"

namespace ringside {

/// What took most of a simulated collective's time, in a few words.
std::string describe_bottleneck(const Machine& machine, const Outcome& outcome, const Chain& chain);

/// The link's kind, such as "NICs", or `kind` in its place. Where faults matter, the link's own name too.
std::string words_for_link(const Machine& machine, LinkId link, const std::string& kind = "");

}  // namespace ringside
