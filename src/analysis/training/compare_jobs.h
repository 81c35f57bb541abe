#pragma once

#include <string>
#include <vector>

#include "analysis/compare.h"
#include "analysis/training/profile.h"

namespace ringside {

/// How a training step changed.
struct JobChange {
  /// A kernel, an annotation on the host or a kind of call, with its seconds in a step.
  struct Part {
    std::string words;
    double base = 0;
    double changed = 0;
  };

  StepShares base;
  StepShares changed;
  double change_percent = 0;  // of the median step
  std::vector<Part> parts;    // those that changed most
};

/// By the latest capture of each side; invalid if the new side's dumps or reports show a hang. Throws an InputError if
/// a side has no traces.
Comparisons compare_jobs(const Timeline& base, const Timeline& changed, const CompareOptions& options);

}  // namespace ringside
