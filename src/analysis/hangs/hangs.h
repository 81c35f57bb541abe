#pragma once

#include <string>
#include <vector>

#include "analysis/hangs/job_ranks.h"
#include "records/timeline.h"

namespace ringside {

/// Ranks that were blocked in the same call, or in none, when their dumps were written.
struct Standing {
  std::vector<int> ranks;
  std::string call;            // that they wait in; empty if they have nothing unfinished
  std::vector<int> waits_for;  // the members that are not there
  double quiet_seconds = 0;    // by which their last call came before the job's last
};

struct DumpsJudged {
  Findings findings;
  std::vector<Standing> standings;  // none unless the job hung
};

/// The dumps are of different ranks of one job.
DumpsJudged judge_dumps(const std::vector<const RankDump*>& dumps, const JobRanks& ranks);
/// In the order in which they were taken.
Findings judge_ras_reports(const std::vector<RasReport>& reports);

/// The settings that make every rank leave a dump.
constexpr const char* capture_advice =
    "To get every rank's dump next time, set TORCH_FR_BUFFER_SIZE=2000 (before PyTorch 2.8, "
    "TORCH_NCCL_TRACE_BUFFER_SIZE), TORCH_NCCL_DUMP_ON_TIMEOUT=1, TORCH_NCCL_ENABLE_TIMING=1, and "
    "TORCH_FR_DUMP_TEMP_FILE (TORCH_NCCL_DEBUG_INFO_TEMP_FILE) to a prefix on a shared disk.";

}  // namespace ringside
