#pragma once

#include <string>
#include <vector>

#include "analysis/compare/pairing.h"

namespace ringside {

/// A valid comparison whose new side is slower, kept for diagnosis by simulation.
struct Slowdown {
  Run base;
  Run changed;
  Run subject;
  std::string variant;
  double worst_percent = 0;
};

/// Keeps the comparison if it is among the few worst so far. They are in that order.
void keep_if_among_worst(const RunPair& pair, const Comparison& comparison, std::vector<Slowdown>& worst);

/// Nothing if no machine is given and the base's log names no GPU to guess one from.
std::vector<Finding> simulated_causes_of(const Slowdown& slowdown, const CompareOptions& options);

}  // namespace ringside
