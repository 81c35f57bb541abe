#include "analysis/check/job.h"

#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// All the groups of NCCL_TESTS_SPLIT or of IMB's -multi run at once. A group that has ranks on every host is a
/// column of the job; any other holds consecutive ranks.
std::optional<FitCase> job_of_split_run(const Run& run, std::string& why_not) {
  const std::int64_t groups = to_integer(value_of(run.facts, Topic::setting, "groups")).value_or(0);
  if (groups < 1 || groups > most_ranks / *run.ranks) {
    why_not = "the number of its groups is unknown";
    return std::nullopt;
  }
  const auto hosts = static_cast<int>(run.hosts.size());
  const bool columns = hosts > 1 && run.nodes == hosts;
  Run whole = run;
  whole.group = columns ? "column" : "row";
  whole.labels["grid"] = columns ? text("{}x{}", *run.ranks, groups) : text("{}x{}", groups, *run.ranks);
  whole.nodes = hosts;
  return case_of_run(whole, why_not);
}

}  // namespace

std::optional<FitCase> job_of_run(const Run& run, std::string& why_not) {
  if (run.collective && !(run.ranks > 0)) {
    why_not = "its number of ranks is unknown; give --ranks";
    return std::nullopt;
  }
  if (run.nonblocking && run.tool == "osu") {
    why_not = "the time of a non-blocking test includes its computing";
    return std::nullopt;
  }
  return run.collective && run.group == "split" ? job_of_split_run(run, why_not) : case_of_run(run, why_not);
}

}  // namespace ringside
