#include "formats/plans/sections.h"

#include <algorithm>

#include "core/text.h"

namespace ringside {
namespace {

/// Calls `take` with each collective that `node` has a value for.
template <typename Take>
void for_each_threshold(const Yaml* node, const Plan& plan, const Take& take) {
  if (node == nullptr) return;
  if (node->kind != Yaml::Kind::map) {
    for (const PlanTest& test : plan.tests) take(test.collective, *node);
    return;
  }
  std::set<Collective> seen;
  for (const Yaml& entry : node->map()) {
    const Collective collective = collective_of_key(entry, seen);
    if (entry.kind != Yaml::Kind::null) take(collective, entry);
  }
}

}  // namespace

void read_launcher_and_machine(const Yaml& section, const std::string& base_folder, Plan& plan) {
  if (const Yaml* name = given(section, "launcher")) {
    plan.launcher = at_place(name->place, [&] { return parse_launcher(name->scalar()); });
  }
  if (const Yaml* options = given(section, "launcher_options")) plan.launcher_options = plan_options(*options);
  if (const Yaml* machine = given(section, "machine")) plan.machine = plan_machine(*machine, base_folder);
}

void read_plan_report(const Yaml& report, const std::string& folder_key, Plan& plan) {
  report.expect_keys({folder_key, "format"});
  if (const Yaml* folder = given(report, folder_key)) plan.report_folder = plan_path(*folder, ".");
  if (const Yaml* format = given(report, "format")) {
    const std::vector<std::string> known = {"md", "json", "html", "csv", "junit", "prometheus"};
    plan.report_format =
        known[at_place(format->place, [&] { return position_among(format->scalar(), known, "format"); })];
  }
}

std::string program_name(Benchmark benchmark, Collective collective) {
  using enum Collective;
  const std::string name(name_of(collective));
  const auto lacks = [&](std::initializer_list<Collective> missing) {
    if (std::find(missing.begin(), missing.end(), collective) == missing.end()) return;
    throw InputError(text("{} has no program for {}", name_of(benchmark), name));
  };
  if (benchmark == Benchmark::osu) {
    lacks({sendrecv, scan, exscan, hypercube});
    if (collective == pingpong) return "osu_latency";
    return collective == broadcast ? "osu_bcast" : "osu_" + name;
  }
  lacks({barrier, scan, exscan, allgatherv, gatherv, scatterv, pingpong});
  if (collective == allreduce) return "all_reduce_perf";
  return collective == allgather ? "all_gather_perf" : name + "_perf";
}

void add_plan_test(PlanTest test, const Place& place, Plan& plan) {
  for (const PlanTest& earlier : plan.tests) {
    if (earlier.collective != test.collective) continue;
    throw InputError(place, text("{} is listed twice", name_of(test.collective)));
  }
  plan.tests.push_back(std::move(test));
}

void set_plan_devices(const Yaml& devices, const Plan& plan, PlanTopology& topology) {
  const std::string typed = plan_list_text(devices);
  std::vector<std::string> names;
  for (const std::string_view name : split(typed, ',')) names.emplace_back(name);
  const std::set<std::string> distinct(names.begin(), names.end());
  const std::size_t needed = static_cast<std::size_t>(topology.ranks_per_node) * plan.gpus_per_rank;
  if (distinct.size() != names.size() || distinct.contains("") || names.size() < needed) {
    throw InputError(devices.place, text("the devices are {}; expected at least {} different ones, such as 0,1,4,5",
                                         in_quotes(typed), needed));
  }
  topology.environment = overlaid(topology.environment, {{devices_variable(plan.benchmark), join(names, ",")}});
}

int plan_ranks_for_gpus(const Yaml& gpus_per_node, const Plan& plan) {
  const auto gpus = static_cast<int>(gpus_per_node.integer(1, most_plan_ranks_per_node));
  if (gpus % plan.gpus_per_rank == 0) return gpus / plan.gpus_per_rank;
  throw InputError(gpus_per_node.place,
                   text("gpus_per_node is {}; expected a multiple of gpus_per_rank, {}", gpus, plan.gpus_per_rank));
}

void read_thresholds(const Yaml& section, std::string_view typed_key, double (*gbs_of)(const Yaml&), const Plan& plan,
                     std::map<Collective, Threshold>& thresholds) {
  std::set<Collective> typed;
  for_each_threshold(given(section, typed_key), plan, [&](Collective collective, const Yaml& value) {
    const double gbs = gbs_of(value);
    thresholds[collective] = {.busbw_gbs = gbs > 0 ? std::optional(gbs) : std::nullopt, .place = value.place};
    if (gbs > 0) typed.insert(collective);
  });
  for_each_threshold(given(section, "min_share"), plan, [&](Collective collective, const Yaml& value) {
    if (typed.contains(collective)) {
      throw InputError(value.place, text("{} has both {} and min_share; expected one", name_of(collective), typed_key));
    }
    thresholds[collective] = {.share = plan_share(value), .place = value.place};
  });
}

}  // namespace ringside
