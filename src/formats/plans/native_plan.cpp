// Ringside's own plan format, version 1.
#include "core/text.h"
#include "core/units.h"
#include "formats/plans/sections.h"

namespace ringside {
namespace {

double native_gbs(const Yaml& value) {
  if (value.scalar() == "0") return 0;
  return at_place(value.place, [&] { return parse_bandwidth(value.scalar()); }) / 1e9;
}

double native_timeout(const Yaml& node) {
  const std::string_view word = node.scalar();
  for (const auto& [unit, seconds] : {std::pair<std::string_view, int>{"s", 1}, {"min", 60}, {"h", 3600}}) {
    if (!word.ends_with(unit)) continue;
    const double count = to_number(trim(word.substr(0, word.size() - unit.size()))).value_or(0);
    if (count > 0 && count * seconds < 1e7) return count * seconds;
  }
  throw InputError(node.place, text("the timeout is {}; expected a time such as 90s, 30min or 2h", in_quotes(word)));
}

Plan::Sizes native_sizes(const Yaml& node) {
  const std::vector<std::string_view> parts = split(node.scalar(), ':');
  if (parts.size() > 3 || node.value.find(',') != std::string::npos) {
    throw InputError(text("the sizes are {}; expected one size or FIRST:LAST:FACTOR", in_quotes(node.value)));
  }
  Plan::Sizes sizes{parse_size(parts[0]), parse_size(parts[parts.size() > 1 ? 1 : 0])};
  const std::int64_t factor = parts.size() == 3 ? to_integer(parts[2]).value_or(0) : 2;
  if (sizes.last < sizes.first || factor < 2 || factor > 1 << 30) {
    throw InputError(text("the sizes are {}; expected them to rise, by a factor of 2 or more", in_quotes(node.value)));
  }
  sizes.factor = static_cast<int>(factor);
  return sizes;
}

void read_native_tests(const Yaml& node, const std::string& base_folder, Plan& plan) {
  const Yaml* const folder = given(node, "folder");
  const Yaml* const program = given(node, "program");
  const bool own = plan.benchmark == Benchmark::ringside_bench;
  const std::vector<Yaml> collectives = items_of(node.at("collectives"));
  if (program != nullptr && (folder != nullptr || (!own && collectives.size() > 1))) {
    throw InputError(program->place, "'program' stands in place of 'folder', and names one collective's program");
  }
  for (const Yaml& item : collectives) {
    at_place(item.place, [&] {
      PlanTest test{parse_collective(item.scalar())};
      if (program != nullptr) {
        test.program = plan_program(*program, base_folder);
      } else if (folder != nullptr || !own) {
        test.program = (folder != nullptr ? plan_path(*folder, base_folder) + "/" : "") +
                       (own ? "ringside-bench" : program_name(plan.benchmark, test.collective));
      }
      add_plan_test(test, item.place, plan);
    });
  }
}

void read_native_benchmark(const Yaml& node, const std::string& base_folder, Plan& plan) {
  node.expect_keys(
      {"tool", "folder", "program", "collectives", "sizes", "warmup", "iterations", "gpus_per_rank", "arguments"});
  const Yaml& tool = node.at("tool");
  plan.benchmark = at_place(tool.place, [&] { return parse_benchmark(tool.scalar()); });
  read_native_tests(node, base_folder, plan);
  if (const Yaml* sizes = given(node, "sizes")) {
    plan.sizes = at_place(sizes->place, [&] { return native_sizes(*sizes); });
    if (plan.benchmark == Benchmark::osu && plan.sizes->factor != 2) {
      throw InputError(sizes->place, "OSU always doubles its sizes; expected FIRST:LAST");
    }
  }
  if (const Yaml* count = given(node, "warmup")) plan.warmup = count->integer(0, 1'000'000'000);
  if (const Yaml* count = given(node, "iterations")) plan.iterations = count->integer(1, 1'000'000'000);
  if (const Yaml* gpus = given(node, "gpus_per_rank")) {
    if (!uses_gpus(plan.benchmark)) throw InputError(gpus->place, "gpus_per_rank is for nccl-tests and rccl-tests");
    plan.gpus_per_rank = gpus->integer(1, 64);
  }
  if (const Yaml* arguments = given(node, "arguments")) plan.arguments = plan_options(*arguments);
}

void read_native_launcher(const Yaml& root, const std::string& base_folder, Plan& plan) {
  if (const Yaml* hosts = given(root, "hosts")) plan.hosts = plan_hosts(*hosts);
  if (const Yaml* ssh = given(root, "ssh")) {
    ssh->expect_keys({"user", "options", "preflight"});
    if (const Yaml* user = given(*ssh, "user")) plan.ssh.user = plan_word(*user, "._-@");
    if (const Yaml* options = given(*ssh, "options")) plan.ssh.options = plan_ssh_options(*options);
    if (const Yaml* preflight = given(*ssh, "preflight")) plan.ssh.preflight = preflight->boolean();
  }
  if (const Yaml* path = given(root, "launcher_path")) plan.launcher_path = plan_launcher_path(*path, base_folder);
  if (const Yaml* name = given(root, "interface")) plan.interface = plan_word(*name, "._-,/");
  if (const Yaml* allowed = given(root, "oversubscribe")) plan.oversubscribe = allowed->boolean();
  if (const Yaml* folders = given(root, "library_path")) plan.library_path = plan_library_path(*folders, base_folder);
  if (const Yaml* variables = given(root, "env")) plan.environment = plan_environment(*variables);
  if (const Yaml* timeout = given(root, "timeout")) plan.timeout_seconds = native_timeout(*timeout);
}

PlanTopology native_topology(const Yaml& node, PlanTopology topology, const Plan& plan) {
  node.expect_keys({"label", "nodes", "ranks_per_node", "gpus_per_node", "devices", "env", "collective_env",
                    "min_busbw", "min_share"});
  topology.place = node.place;
  if (const Yaml* label = given(node, "label")) topology.label = plan_text(*label);
  if (const Yaml* nodes = given(node, "nodes")) {
    if (plan.kind == Plan::Kind::scan) throw InputError(nodes->place, "a scan chooses its nodes; leave 'nodes' out");
    topology.nodes = nodes->integer(1, most_plan_hosts);
  }
  if (const Yaml* gpus = given(node, "gpus_per_node")) {
    if (!uses_gpus(plan.benchmark) || given(node, "ranks_per_node") != nullptr) {
      throw InputError(gpus->place, "gpus_per_node is for nccl-tests and rccl-tests, in place of ranks_per_node");
    }
    topology.ranks_per_node = plan_ranks_for_gpus(*gpus, plan);
  } else {
    topology.ranks_per_node = node.at("ranks_per_node").integer(1, most_plan_ranks_per_node);
  }
  if (const Yaml* variables = given(node, "env")) topology.environment = plan_environment(*variables);
  if (const Yaml* devices = given(node, "devices")) set_plan_devices(*devices, plan, topology);
  if (const Yaml* each = given(node, "collective_env")) {
    topology.collective_environment = plan_collective_environment(*each);
  }
  read_thresholds(node, "min_busbw", native_gbs, plan, topology.thresholds);
  return topology;
}

}  // namespace

void read_native_plan(const Yaml& root, const std::string& base_folder, Plan& plan) {
  root.expect_keys({"format",        "name",          "description",   "hosts",
                    "ssh",           "launcher",      "launcher_path", "launcher_options",
                    "interface",     "oversubscribe", "library_path",  "env",
                    "timeout",       "benchmark",     "topologies",    "machine",
                    "min_busbw",     "min_share",     "variants",      "replicates",
                    "compare",       "debug",         "scan",          "report",
                    "multinode_nccl"});
  if (given(root, "format") == nullptr)
    throw InputError(root.place, "the key 'format' is missing; expected 'format: 1'");
  if (const Yaml* name = given(root, "name")) plan.name = plan_text(*name);
  if (const Yaml* description = given(root, "description")) plan.description = trim(description->scalar());
  if (const Yaml* report = given(root, "report")) read_plan_report(*report, "folder", plan);
  read_launcher_and_machine(root, base_folder, plan);
  read_native_launcher(root, base_folder, plan);
  read_native_benchmark(root.at("benchmark"), base_folder, plan);
  read_plan_kind(root, plan);

  PlanTopology defaults;
  read_thresholds(root, "min_busbw", native_gbs, plan, defaults.thresholds);
  const Yaml& topologies = root.at("topologies");
  for (const Yaml& node : items_of(topologies)) plan.topologies.push_back(native_topology(node, defaults, plan));
  if (plan.kind == Plan::Kind::scan && (plan.topologies.size() != 1 || plan.tests.size() != 1)) {
    throw InputError(topologies.place, "a scan takes one topology and one collective");
  }
}

}  // namespace ringside
