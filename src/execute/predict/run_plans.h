#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "execute/predict/pattern.h"

namespace ringside {

// Limits on the work of counting all pairs' messages on each link.
/// Past this, following one host of a healthy torus is sooner.
constexpr double quick_pair_work_seconds = 0.1;
/// Past this, a sample of the messages is sooner, where there can be one.
constexpr double usual_pair_work_seconds = 5;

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
