#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulate/exact.h"

namespace ringside {

struct JobsOutcome {
  Outcome outcome;
  std::string method;  // "exact" or "folded"
};

struct RunOptions {
  std::string method;    // "exact", "folded" wherever that is sound, or else the one that suits the jobs' size
  bool hurried = false;  // folds all large jobs, for callers that try many machines
};

/// Nothing if the jobs are too large.
std::optional<JobsOutcome> run_jobs(const Machine& machine, const std::vector<Job>& jobs, const RunOptions& options);

/// Judged from a sample of members.
double rough_message_count(const std::vector<Job>& jobs);

}  // namespace ringside
