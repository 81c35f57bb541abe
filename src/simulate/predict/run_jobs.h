#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulate/exact.h"

namespace ringside {

struct Simulated {
  Outcome outcome;
  std::string method;  // "exact" or "folded"
};

/// By the method asked for or, if that is empty, by the one that suits the jobs' size. Nothing if they are too large.
std::optional<Simulated> run_jobs(const Machine& machine, const std::vector<Job>& jobs, const std::string& method);

/// Judged from a sample of members.
double rough_message_count(const std::vector<Job>& jobs);

}  // namespace ringside
