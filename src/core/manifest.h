#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/case.h"

namespace ringside {

// The files of a run folder, besides the logs and the report.
constexpr const char* manifest_file_name = "manifest.json";
constexpr const char* plan_copy_name = "plan.yaml";

/// The record of one run of a plan. Times are UTC, as in 2026-07-10T15:27:27Z.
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
  std::map<std::string, std::string> versions;  // of ringside, launcher, kernel, library, benchmark and driver
  std::string machine;
  std::vector<std::string> machine_settings;  // KEY=VALUE
  std::vector<Case> cases;

  std::string path_of(const std::string& file) const { return folder + "/" + file; }
};

}  // namespace ringside
