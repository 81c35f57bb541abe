#pragma once

#include <optional>
#include <string>
#include <vector>

#include "execute/exact.h"

namespace ringside {

struct MethodOutcome {
  Outcome outcome;
  std::string method;  // "exact" or "folded"
};

struct RunOptions {
  std::string method;  // "exact", "folded" wherever that is sound, or else the one that suits the plans' size
  bool rough = false;  // folds all large plans, for callers that try many machines
};

/// Nothing if the plans are too large.
std::optional<MethodOutcome> run_plans(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                       const RunOptions& options);

/// Judged from a sample of members.
double rough_message_count(const std::vector<CollectivePlan>& plans);

}  // namespace ringside
