#pragma once

#include <vector>

#include "analysis/training/compare_jobs.h"
#include "analysis/training/replay_job.h"
#include "report/json.h"
#include "report/report.h"

namespace ringside {

Json job_json(const JobProfile& job);
Table job_csv(const JobProfile& job);
/// For the top of a page.
std::vector<Block> job_pictures(const JobProfile& job, const std::vector<int>& culprits);
/// Where there are many ranks, the culprits and those that wait most and least stand for them.
std::vector<Block> job_tables(const JobProfile& job, const std::vector<int>& culprits);

Json job_change_json(const JobChange& change);
Table job_change_csv(const JobChange& change);
Document job_change_document(const Comparisons& result);

Document replayed_job_document(const ReplayResult& result);

}  // namespace ringside
