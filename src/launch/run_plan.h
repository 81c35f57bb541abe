#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/plan/outcome.h"
#include "records/manifest.h"

namespace ringside {

struct PlanRequest {
  std::string path;  // of a plan or, to resume, of a run folder
  bool dry_run = false;
  bool resume = false;
  std::string parent_folder;  // in place of the plan's report folder
  std::string machine;        // in place of the plan's
  std::vector<Override> machine_settings;
  std::function<void(const std::string&)> tell;  // a line of progress
};

struct PlanRun {
  Plan plan;
  Manifest manifest;  // a dry run's has no folder, unless it resumes
  PlanOutcome outcome;
  bool interrupted = false;
  std::string write_failure;  // why the run folder took no more; the run stopped there
};

/// Reads and checks a plan. Unless it is a dry run, runs the cases that have not finished, and judges them all.
PlanRun run_plan(const PlanRequest& request);

}  // namespace ringside
