#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/training/job_graph.h"

namespace ringside {

struct StepRange {
  std::int64_t number = 0;
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// Adds one rank's nodes, on its own clock, with the dependencies among them. `steps` are the graph's. Gives, by
/// event, the arrival of each collective.
std::map<std::uint32_t, JobGraph::Id> add_rank(JobGraph& graph, const RankTrace& trace,
                                               const std::vector<StepRange>& steps,
                                               std::map<std::string, std::uint32_t>& labels);

}  // namespace ringside
