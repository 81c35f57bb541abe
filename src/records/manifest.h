#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/finding.h"
#include "records/case.h"
#include "records/secrets.h"
#include "records/staging.h"

namespace ringside {

// The files of a run folder, besides the logs and the report.
constexpr const char* manifest_file_name = "manifest.json";
constexpr const char* plan_copy_name = "plan.yaml";

/// The record of one run of a plan, with all that it takes to judge the logs again. Times are UTC, as in
/// 2026-07-10T15:27:27Z.
struct Manifest {
  std::string folder;  // where it lies; not stored, so that a run folder can be moved
  std::string name;
  Plan::Kind kind = Plan::Kind::acceptance;
  Benchmark benchmark = Benchmark::ringside_bench;
  std::string plan_file;  // the original, from whose folder the plan's relative paths start
  std::string started;
  std::string updated;
  std::string launched_from;
  std::vector<PlanHost> hosts;
  bool hosts_given = false;                     // they are not from the text of the plan
  Staging staging;                              // of a plan in stages
  std::map<std::string, std::string> versions;  // of ringside, launcher, kernel, library, benchmark and driver
  std::string machine;
  std::vector<std::string> machine_settings;  // KEY=VALUE
  std::string machine_text;                   // of the machine's file, which may change or go; empty for a built-in
  double scan_tolerance = Plan::Scan{}.tolerance;
  std::optional<double> same_within_percent;
  std::optional<double> unstable_cv_percent;
  Findings findings;        // about the plan and its hosts, from before the launch
  std::vector<Case> cases;  // they hold no secret, except in the commands that are to be started
  Secrets secrets;          // not stored: they come from the copy of the plan

  std::string path_of(const std::string& file) const { return folder + "/" + file; }
  void take_limits_from(const Plan& plan) {
    scan_tolerance = plan.scan.tolerance;
    same_within_percent = plan.same_within_percent;
    unstable_cv_percent = plan.unstable_cv_percent;
  }
};

}  // namespace ringside
