#include "analysis/check/job.h"

namespace ringside {

std::optional<FitCase> job_of_run(const Run& run, std::string& why_not) {
  if (!run.collective || !run.ranks || run.group != "world") {
    why_not = "the log doesn't give its collective, its ranks or its groups";
    return std::nullopt;
  }
  return FitCase{.request = {.collective = *run.collective}, .ranks = *run.ranks, .nodes = run.nodes.value_or(0)};
}

}  // namespace ringside
