#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analysis/plan/outcome.h"
#include "launch/standard_plan.h"
#include "records/manifest.h"

namespace ringside {

struct PlanRequest {
  std::string path;  // of a plan, or the standard plan's name, or, to resume, of a run folder
  bool dry_run = false;
  bool resume = false;
  std::string parent_folder;  // in place of the plan's report folder
  std::string machine;        // in place of the plan's
  std::vector<Override> machine_settings;
  std::vector<std::string> hosts;  // in place of the plan's: lists as people type them
  std::string hostfile;            // likewise
  std::string leaves;              // in place of the plan's: the hosts per leaf, or Slurm's topology.conf
  StandardPlanOptions standard;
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
