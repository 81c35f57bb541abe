#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/advice.h"
#include "analysis/check/facts.h"
#include "analysis/check/subject.h"
#include "analysis/compare/layers.h"
#include "analysis/faults/trial.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {

/// One reason for a run to be slow: all that Ringside knows of it is in one file of this folder. Any part may be
/// absent.
struct Cause {
  /// How it shows in one run's log. It may read the findings of the causes before it.
  void (*detect)(const Subject&, Findings&) = nullptr;
  /// How it shows between two runs.
  void (*compare)(const Sides&, Findings&) = nullptr;
  /// How to put it into a simulated machine.
  std::span<const CandidateFault> faults{};
};

/// From the wire upwards, so that a cause comes before those that follow from it.
std::span<const Cause* const> all_causes();

/// Whether a fault in the way that the data takes was found, from which channels and algorithm then follow.
bool found_slow_way(const Findings& findings);

}  // namespace ringside
