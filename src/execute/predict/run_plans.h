#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "execute/predict/pattern.h"

namespace ringside {

/// So much work on counting all pairs' messages is less than any other way takes for them.
constexpr double quick_pair_work_seconds = 2;

struct MethodOutcome {
  Outcome outcome;
  std::string method;  // "exact" or "folded"
};

struct RunOptions {
  std::string method;  // "exact", "folded" wherever that is sound, or else the one that suits the plans' size
  bool rough = false;  // folds all large plans, for callers that try many machines
  std::function<void(double)> on_progress;  // takes the share that is done
};

/// Nothing if the plans are too large.
std::optional<MethodOutcome> run_plans(const Pattern& pattern, const std::vector<CollectivePlan>& plans,
                                       const RunOptions& options);
/// For plans that run at only one size.
std::optional<MethodOutcome> run_plans(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                       const RunOptions& options);

}  // namespace ringside
