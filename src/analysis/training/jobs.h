#pragma once

#include <vector>

#include "analysis/check.h"
#include "analysis/training/profile.h"

namespace ringside {

struct JudgedJob {
  Findings findings;
  JobProfile profile;
};

/// A capture is one recording by the profiler, across ranks. Gives each one's traces by rank, the latest capture last.
std::vector<std::vector<const RankTrace*>> captures_in(const Timeline& job);
JobRanks ranks_of_capture(const std::vector<const RankTrace*>& traces);

JudgedJob judge_traces(const std::vector<const RankTrace*>& traces, const JobRanks& ranks, const CheckOptions& options);
Findings judge_inspector_logs(const std::vector<InspectorLog>& logs);

/// Judges all that a training job left, and weighs that against what was found in its logs, which `runs` holds.
JudgedJob judge_job(const Timeline& job, const CheckOptions& options, std::vector<Judgement>& runs);

}  // namespace ringside
