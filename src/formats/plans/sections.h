#pragma once

// The parts of a plan. Those that both formats have come first.

#include "formats/plans/values.h"

namespace ringside {

/// The keys launcher, launcher_options and machine.
void read_launcher_and_machine(const Yaml& section, const std::string& base_folder, Plan& plan);
void read_plan_report(const Yaml& report, const std::string& folder_key, Plan& plan);

/// The name of the program with which nccl-tests, rccl-tests or OSU time a collective.
std::string program_name(Benchmark benchmark, Collective collective);
void add_plan_test(PlanTest test, const Place& place, Plan& plan);

/// Shows only these GPUs to the ranks of a topology whose size is set.
void set_plan_devices(const Yaml& devices, const Plan& plan, PlanTopology& topology);
/// The processes that drive `gpus_per_node` GPUs.
int plan_ranks_for_gpus(const Yaml& gpus_per_node, const Plan& plan);

/// Overrides `thresholds` from the keys `typed_key` and min_share of `section`. Each holds one value for all of the
/// plan's collectives, or a map. `gbs_of` reads a typed value.
void read_thresholds(const Yaml& section, std::string_view typed_key, double (*gbs_of)(const Yaml&), const Plan& plan,
                     std::map<Collective, Threshold>& thresholds);

/// The plan in the format of the `multinode_nccl` section.
void read_multinode_plan(const Yaml& root, const std::string& base_folder, Plan& plan);
/// The plan in Ringside's format.
void read_native_plan(const Yaml& root, const std::string& base_folder, Plan& plan);
/// Its bandwidths in GB/s, its sizes, and the programs that `benchmark` has for `collectives`.
double native_gbs(const Yaml& value);
Plan::Sizes native_sizes(const Yaml& node, Benchmark tool);
void read_native_tests(const Yaml& benchmark, const Yaml& collectives, const std::string& base_folder, Plan& plan);
/// The keys of a plan in stages, if it is one.
void read_plan_stages(const Yaml& root, const std::string& base_folder, Plan& plan);
/// The keys parallel and tolerance.
void read_scan_limits(const Yaml& section, Plan::Scan& scan);
/// The keys of an experiment or a scan in Ringside's format.
void read_plan_kind(const Yaml& root, Plan& plan);

}  // namespace ringside
