#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/hangs/hangs.h"

namespace ringside {

struct JobGraph;
struct NodeTimes;

/// Where a job's time went, as it was measured or as it is predicted.
struct JobProfile {
  struct Rank {
    int rank = 0;
    std::string host;
    double span_seconds = 0;  // from the GPU's first work to its last; on CPUs, the operators'
    double idle_seconds = 0;
    double compute_seconds = 0;
    double communication_seconds = 0;
    std::optional<double> overlap_percent;  // of the communication, under compute
    // Of the communication that is not under compute.
    double transfer_seconds = 0;
    double wait_seconds = 0;
    double unmatched_seconds = 0;      // in calls whose wait can't be told from their transfer
    std::vector<double> wait_by_step;  // seconds
  };
  struct Call {
    std::string operation;
    std::string group;
    std::string description;
    int ranks = 0;  // 0 if unknown
    std::uint64_t total_bytes = 0;
    std::optional<std::int64_t> step;
    std::optional<int> last_rank;            // of those that have a trace, if they are several
    std::optional<double> wait_seconds;      // from the first member's arrival to that rank's
    std::optional<double> transfer_seconds;  // from then to the last end; too long if a member has no trace
    bool is_complete = false;
    std::optional<double> expected_seconds;
  };

  int job_ranks = 0;
  std::vector<Rank> ranks;
  std::vector<Call> calls;  // in the order of the graph's
  std::vector<std::int64_t> steps;
  std::vector<double> step_seconds;
  std::optional<double> replayed_step_seconds;  // through the dependencies, with the measured durations
  std::optional<double> mended_step_seconds;    // without the stragglers and slow collectives that were found
  std::vector<Standing> standings;              // of a job that hung

  // Null without traces.
  std::shared_ptr<const JobGraph> graph;
  std::shared_ptr<const NodeTimes> times;
};

JobProfile profile_of(std::shared_ptr<const JobGraph> graph, NodeTimes times, const JobRanks& ranks);

/// The means over the ranks, for one step. The rest of it is the host's, or copies.
struct StepShares {
  double step = 0;
  double compute = 0;
  double transfer = 0;
  double wait = 0;
  double unmatched = 0;
};
StepShares step_shares_of(const JobProfile& profile);

}  // namespace ringside
