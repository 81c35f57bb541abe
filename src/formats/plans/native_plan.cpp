// Ringside's own plan format, version 1.
#include "core/text.h"
#include "core/units.h"
#include "formats/plans/sections.h"

namespace ringside {
namespace {

void read_native_benchmark(const Yaml& node, const std::string& base_folder, bool staged, Plan& plan) {
  node.expect_keys(
      {"tool", "folder", "program", "collectives", "sizes", "warmup", "iterations", "gpus_per_rank", "arguments"});
  const Yaml& tool = node.at("tool");
  plan.benchmark = at_place(tool.place, [&] { return parse_benchmark(tool.scalar()); });
  if (!staged) read_native_tests(node, node.at("collectives"), base_folder, plan);
  if (const Yaml* sizes = given(node, "sizes")) plan.sizes = native_sizes(*sizes, plan.benchmark);
  if (const Yaml* count = given(node, "warmup")) plan.warmup = count->integer(0, 1'000'000'000);
  if (const Yaml* count = given(node, "iterations")) plan.iterations = count->integer(1, 1'000'000'000);
  if (const Yaml* gpus = given(node, "gpus_per_rank")) {
    if (!uses_gpus(plan.benchmark)) throw InputError(gpus->place, "gpus_per_rank is for nccl-tests and rccl-tests");
    plan.gpus_per_rank = gpus->integer(1, 64);
  }
  if (const Yaml* arguments = given(node, "arguments")) plan.arguments = plan_options(*arguments);
}

void read_native_container(const Yaml& node, const std::string& base_folder, Plan& plan) {
  const bool map = node.kind == Yaml::Kind::map;
  if (map) node.expect_keys({"image", "mounts"});
  const Yaml& image = map ? node.at("image") : node;
  // Any other is a registry's name for it.
  const bool file = image.scalar().ends_with(".sqsh") || image.value.starts_with('.') || image.value.empty();
  plan.container.image = file ? plan_path(image, base_folder) : plan_text(image);
  if (const Yaml* mounts = map ? given(node, "mounts") : nullptr) {
    for (const Yaml& mount : items_of(*mounts)) plan.container.mounts.push_back(plan_text(mount));
  }
  if (plan.launcher != Launcher::detect && plan.launcher != Launcher::srun)
    throw InputError(node.place, "a container is started by Slurm's plugin pyxis; expected the launcher srun");
  plan.launcher = Launcher::srun;
}

void read_native_hosts(const Yaml& root, const std::string& base_folder, Plan& plan) {
  const Yaml* const hosts = given(root, "hosts");
  const Yaml* const file = given(root, "hostfile");
  if (hosts != nullptr && file != nullptr) throw InputError(file->place, "a plan has either 'hosts' or 'hostfile'");
  if (!plan.hosts.empty()) return;
  if (hosts != nullptr) plan.hosts = plan_hosts(*hosts);
  if (file != nullptr) plan.hostfile = plan_path(*file, base_folder);
}

void read_native_launcher(const Yaml& root, const std::string& base_folder, Plan& plan) {
  read_native_hosts(root, base_folder, plan);
  if (const Yaml* container = given(root, "container")) read_native_container(*container, base_folder, plan);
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
  if (const Yaml* timeout = given(root, "timeout")) plan.timeout_seconds = plan_duration(*timeout);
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

double native_gbs(const Yaml& value) {
  if (value.scalar() == "0") return 0;
  return at_place(value.place, [&] { return parse_bandwidth(value.scalar()); }) / 1e9;
}

Plan::Sizes native_sizes(const Yaml& node, Benchmark tool) {
  const std::vector<std::string_view> parts = split(node.scalar(), ':');
  const auto refuse = [&](std::string_view expected) {
    throw InputError(node.place, text("the sizes are {}; expected {}", in_quotes(node.value), expected));
  };
  if (parts.size() > 3 || node.value.find(',') != std::string::npos) refuse("one size or FIRST:LAST:FACTOR");
  Plan::Sizes sizes = at_place(
      node.place, [&] { return Plan::Sizes{parse_size(parts[0]), parse_size(parts[parts.size() > 1 ? 1 : 0])}; });
  const std::int64_t factor = parts.size() == 3 ? to_integer(parts[2]).value_or(0) : 2;
  if (sizes.last < sizes.first || factor < 2 || factor > 1 << 30) refuse("them to rise, by a factor of 2 or more");
  if (tool == Benchmark::osu && factor != 2)
    throw InputError(node.place, "OSU always doubles its sizes; expected FIRST:LAST");
  if (uses_gpus(tool) && sizes.last == 0) refuse("a size above 0, at which nccl-tests never ends");
  sizes.factor = static_cast<int>(factor);
  return sizes;
}

void read_native_tests(const Yaml& benchmark, const Yaml& collectives, const std::string& base_folder, Plan& plan) {
  const Yaml* const folder = given(benchmark, "folder");
  const Yaml* const program = given(benchmark, "program");
  const bool own = plan.benchmark == Benchmark::ringside_bench;
  const Yaml* const listed = given(benchmark, "collectives");
  const std::vector<Yaml> items = items_of(collectives);
  if (program != nullptr && (folder != nullptr || (!own && (items.size() > 1 || listed != &collectives)))) {
    throw InputError(program->place, "'program' stands in place of 'folder', and names one collective's program");
  }
  for (const Yaml& item : items) {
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

void read_native_plan(const Yaml& root, const std::string& base_folder, Plan& plan) {
  root.expect_keys({"format",
                    "name",
                    "description",
                    "hosts",
                    "ssh",
                    "launcher",
                    "launcher_path",
                    "launcher_options",
                    "interface",
                    "oversubscribe",
                    "library_path",
                    "env",
                    "timeout",
                    "benchmark",
                    "topologies",
                    "machine",
                    "min_busbw",
                    "min_share",
                    "variants",
                    "replicates",
                    "compare",
                    "debug",
                    "scan",
                    "report",
                    "multinode_nccl",
                    "hostfile",
                    "container",
                    "stages",
                    "leaves",
                    "gpus_per_node",
                    "ranks_per_node",
                    "tolerance",
                    "parallel"});
  if (given(root, "format") == nullptr)
    throw InputError(root.place, "the key 'format' is missing; expected 'format: 1'");
  if (const Yaml* name = given(root, "name")) plan.name = plan_text(*name);
  if (const Yaml* description = given(root, "description")) plan.description = trim(description->scalar());
  if (const Yaml* report = given(root, "report")) read_plan_report(*report, "folder", plan);
  read_launcher_and_machine(root, base_folder, plan);
  read_native_launcher(root, base_folder, plan);
  const bool staged = root.find("stages") != nullptr;
  plan.benchmark = Benchmark::nccl_tests;
  if (!staged || given(root, "benchmark") != nullptr)
    read_native_benchmark(root.at("benchmark"), base_folder, staged, plan);
  read_plan_stages(root, base_folder, plan);
  read_plan_kind(root, plan);
  if (staged) return;

  PlanTopology defaults;
  read_thresholds(root, "min_busbw", native_gbs, plan, defaults.thresholds);
  const Yaml& topologies = root.at("topologies");
  for (const Yaml& node : items_of(topologies)) plan.topologies.push_back(native_topology(node, defaults, plan));
  if (plan.kind == Plan::Kind::scan && (plan.topologies.size() != 1 || plan.tests.size() != 1)) {
    throw InputError(topologies.place, "a scan takes one topology and one collective");
  }
}

}  // namespace ringside
