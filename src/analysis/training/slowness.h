#pragma once

#include <string>

#include "analysis/check.h"
#include "analysis/training/job_graph.h"
#include "analysis/training/profile.h"

namespace ringside {

/// The share of a step that a fault must cost to fail the job. Healthy GPUs differ by up to about half of that.
constexpr double failing_cost = 0.08;

/// What a fault costs is found by replaying the job's graph with the durations that it would have without the fault. A
/// fault that is reported is then left out for good (adopt), so that the next one is measured against what remains.
struct WhatIf {
  const JobGraph& graph;
  const JobRanks& ranks;
  double measured_step = 0;
  double replayed_step = 0;  // with the measured durations; savings are shares of this
  Durations durations;       // without the faults that were found so far
  double step = 0;           // with these
  Findings findings;

  /// The share of the step that these durations would save beyond the present ones.
  double saving_with(const Durations& better) const {
    return (step - replayed_step_seconds(graph, better)) / replayed_step;
  }
  /// "a step takes 1.8 s, not 2.4 s".
  std::string step_in_words(double saving) const;
  void adopt(Durations better, double saving);
};

/// Looks for slow ranks, then for a slow pipeline stage, then for ranks that are late in turn.
void find_stragglers(WhatIf& job);
/// Fills in what the model expects of each call, and finds those that are slower than that, or than the same call in
/// other groups.
void find_slow_transfers(WhatIf& job, const RankTrace& sample, const CheckOptions& options, JobProfile& profile);

/// A kernel's name without its arguments, in quotes.
std::string label_in_words(const std::string& label);

}  // namespace ringside
