// The keys of a plan in stages, and what each stage runs unless the plan says otherwise.
#include <algorithm>

#include "core/host_list.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/scan.h"
#include "formats/plans/sections.h"

namespace ringside {
namespace {

constexpr std::uint64_t stage_mebibyte = std::uint64_t{1} << 20;
constexpr double usual_burn_in_seconds = 600;

/// Between nodes the slowest link sets the speed of allgather's ring and of alltoall, whereas NCCL's allreduce on two
/// nodes loses nothing to a NIC at 70%. MPI's allgather is not always a ring.
std::vector<Collective> usual_collectives(StageKind kind, bool gpus) {
  using enum Collective;
  switch (kind) {
    case StageKind::nodes:
      return {allreduce};
    case StageKind::leaves:
    case StageKind::burn_in:
      return {alltoall};
    case StageKind::whole:
      return {allreduce, alltoall};
    default:
      return {gpus ? allgather : alltoall};
  }
}

Plan::Sizes usual_sizes(StageKind kind, Benchmark tool) {
  const std::uint64_t on_gpus = (kind == StageKind::rails ? 1024 : 4096) * stage_mebibyte;
  // OSU's size is that of one rank's block.
  const std::uint64_t last = uses_gpus(tool) ? on_gpus : (tool == Benchmark::osu ? 1 : 16) * stage_mebibyte;
  return {kind == StageKind::burn_in ? last : last / 16, last, tool == Benchmark::osu ? 2 : 4};
}

/// The debug lines of the pairs show the NICs and the transports. Those of a large job would fill gigabytes.
Environment usual_variables(StageKind kind, const Plan& plan) {
  if (!uses_gpus(plan.benchmark) || variable_in(plan.environment, "NCCL_DEBUG")) return {};
  if (kind != StageKind::pairs) return {{"NCCL_DEBUG", "WARN"}};
  return {{"NCCL_DEBUG", "INFO"},
          {"NCCL_DEBUG_SUBSYS", variable_in(plan.environment, "NCCL_DEBUG_SUBSYS").value_or("INIT,ENV,NET")}};
}

Yaml usual_collectives_node(StageKind kind, const Plan& plan, const Place& place) {
  Yaml list{.kind = Yaml::Kind::list, .place = place};
  for (const Collective collective : usual_collectives(kind, uses_gpus(plan.benchmark)))
    list.children.push_back({.kind = Yaml::Kind::scalar, .value = std::string(name_of(collective)), .place = place});
  return list;
}

void read_stage_duration(const Yaml& keys, const Plan& plan, Plan::Stage& stage) {
  const Yaml* const duration = given(keys, "duration");
  if (stage.kind != StageKind::burn_in) {
    if (duration != nullptr) throw InputError(duration->place, "only the stage burn-in has a duration");
    return;
  }
  if (plan.benchmark == Benchmark::osu)
    throw InputError(keys.place, "OSU can't repeat its sweep; expected another tool for a burn-in");
  stage.seconds = duration != nullptr ? plan_duration(*duration) : usual_burn_in_seconds;
}

/// `keys` is a map.
Plan::Stage read_stage(StageKind kind, const Yaml& keys, const Yaml& root, const std::string& base_folder,
                       const Plan& plan) {
  keys.expect_keys({"collectives", "sizes", "iterations", "env", "min_busbw", "min_share", "duration"});
  const Yaml no_keys{.kind = Yaml::Kind::map};
  const Yaml& benchmark = given(root, "benchmark") != nullptr ? root.at("benchmark") : no_keys;
  const Yaml* collectives = given(keys, "collectives");
  if (collectives == nullptr) collectives = given(benchmark, "collectives");
  Plan own{.benchmark = plan.benchmark};
  read_native_tests(benchmark, collectives != nullptr ? *collectives : usual_collectives_node(kind, plan, keys.place),
                    base_folder, own);
  if (own.tests.empty()) throw InputError(keys.place, text("the stage {} has no collective", name_of(kind)));
  Plan::Stage stage{.kind = kind,
                    .tests = own.tests,
                    .sizes = plan.sizes.value_or(usual_sizes(kind, plan.benchmark)),
                    .iterations = plan.iterations.value_or(kind == StageKind::burn_in ? 50 : 20),
                    .environment = usual_variables(kind, plan)};
  if (const Yaml* sizes = given(keys, "sizes")) stage.sizes = native_sizes(*sizes, plan.benchmark);
  if (const Yaml* count = given(keys, "iterations")) stage.iterations = count->integer(1, 1'000'000'000);
  if (const Yaml* variables = given(keys, "env"))
    stage.environment = overlaid(stage.environment, plan_environment(*variables));
  read_stage_duration(keys, plan, stage);

  read_thresholds(root, "min_busbw", native_gbs, own, stage.thresholds);
  // The plan's bandwidths are for whole nodes across the network.
  if (kind == StageKind::nodes || kind == StageKind::rails)
    std::erase_if(stage.thresholds, [](const auto& entry) { return !entry.second.share; });
  read_thresholds(keys, "min_busbw", native_gbs, own, stage.thresholds);
  return stage;
}

/// The keys of each stage that `node` names: all, a list of names and maps, or one map.
std::map<StageKind, Yaml> named_stages(const Yaml& node, const Plan& plan) {
  std::map<StageKind, Yaml> stages;
  const auto add = [&](std::string_view name, Yaml keys) {
    const StageKind kind = at_place(keys.place, [&] { return parse_stage_kind(name); });
    if (stages.contains(kind)) throw InputError(keys.place, text("the stage {} is given twice", name_of(kind)));
    if (keys.kind == Yaml::Kind::null) keys.kind = Yaml::Kind::map;
    stages.emplace(kind, std::move(keys));
  };
  for (const Yaml& item : items_of(node)) {
    if (item.kind == Yaml::Kind::map) {
      for (const Yaml& entry : item.map()) add(entry.key, entry);
    } else if (item.kind != Yaml::Kind::null && !equal_ignoring_case(item.scalar(), "all")) {
      add(item.scalar(), {.place = item.place});
    } else {
      const StageKind last = plan.benchmark == Benchmark::osu ? StageKind::whole : StageKind::burn_in;
      for (int kind = 0; kind <= static_cast<int>(last); ++kind)
        add(name_of(static_cast<StageKind>(kind)), {.place = item.place});
    }
  }
  return stages;
}

void read_plan_leaves(const Yaml& node, const std::string& base_folder, Plan::Leaves& leaves) {
  if (node.kind == Yaml::Kind::scalar) {
    if (to_integer(node.value)) {
      leaves.size = node.integer(1, most_plan_hosts);
    } else {
      leaves.file = plan_path(node, base_folder);
    }
    return;
  }
  std::size_t hosts = 0;
  for (const Yaml& leaf : node.children) {
    leaves.names.push_back(node.kind == Yaml::Kind::map ? leaf.key : text("leaf{}", leaves.names.size()));
    leaves.hosts.push_back(plan_list_text(leaf));
    hosts += at_place(leaf.place, [&] { return expand_host_list(leaves.hosts.back()).size(); });
    if (hosts > most_listed_hosts)
      throw InputError(leaf.place,
                       text("the leaves have more hosts than the limit of {}", with_commas(most_listed_hosts)));
  }
}

void read_node_size(const Yaml& root, Plan& plan) {
  const Yaml* const ranks = given(root, "ranks_per_node");
  if (const Yaml* gpus = given(root, "gpus_per_node")) {
    if (!uses_gpus(plan.benchmark) || ranks != nullptr)
      throw InputError(gpus->place, "gpus_per_node is for nccl-tests and rccl-tests, in place of ranks_per_node");
    plan.ranks_per_node = plan_ranks_for_gpus(*gpus, plan);
  }
  if (ranks != nullptr) plan.ranks_per_node = ranks->integer(1, most_plan_ranks_per_node);
}

/// The stages choose the GPUs and the sizes, and judge each launch by them.
void refuse_own_choices(const Yaml& root, const Plan& plan) {
  for (const char* key : {"topologies", "variants", "scan"}) {
    if (const Yaml* other = root.find(key))
      throw InputError(other->place, text("a plan has either 'stages' or '{}'", key));
  }
  const auto sets_count = [](const std::string& word) {
    return scan::starts_with_any(word, {"-g", "-t", "-n", "-N", "--ngpus", "--nthreads", "--iters", "--run_cycles"});
  };
  if (const auto word = std::find_if(plan.arguments.begin(), plan.arguments.end(), sets_count);
      word != plan.arguments.end()) {
    throw InputError(root.at("benchmark").at("arguments").place,
                     text("stages can't take {} among the arguments; expected the key 'gpus_per_rank', 'iterations' "
                          "or 'duration' in its place",
                          in_quotes(*word)));
  }
}

}  // namespace

void read_plan_stages(const Yaml& root, const std::string& base_folder, Plan& plan) {
  const Yaml* const stages = root.find("stages");
  if (stages == nullptr) {
    for (const char* key : {"leaves", "gpus_per_node", "ranks_per_node", "tolerance", "parallel"}) {
      if (const Yaml* node = given(root, key)) throw InputError(node->place, text("'{}' here needs 'stages'", key));
    }
    return;
  }
  refuse_own_choices(root, plan);
  plan.kind = Plan::Kind::staged;
  for (const auto& [kind, keys] : named_stages(*stages, plan))
    plan.stages.push_back(read_stage(kind, keys, root, base_folder, plan));
  if (plan.stages.empty()) throw InputError(stages->place, "the plan has no stage; expected 'stages: all' or a list");
  if (const Yaml* leaves = given(root, "leaves")) read_plan_leaves(*leaves, base_folder, plan.leaves);
  read_node_size(root, plan);
  // Large transfers between GPUs repeat within a few percent.
  if (uses_gpus(plan.benchmark)) plan.scan.tolerance = 0.1;
  plan.scan.parallel = most_parallel_launches;
  read_scan_limits(root, plan.scan);
}

}  // namespace ringside
