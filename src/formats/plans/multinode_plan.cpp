// An acceptance plan for nccl-tests as cluster teams write it, under the key `multinode_nccl`.
#include <array>

#include "core/text.h"
#include "core/units.h"
#include "formats/plans/sections.h"

namespace ringside {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 13> multinode_variables{{
    {"debug", "NCCL_DEBUG"},
    {"socket_ifname", "NCCL_SOCKET_IFNAME"},
    {"ib_hca", "NCCL_IB_HCA"},
    {"ib_gid_index", "NCCL_IB_GID_INDEX"},
    {"ib_sl", "NCCL_IB_SL"},
    {"ib_tc", "NCCL_IB_TC"},
    {"ib_timeout", "NCCL_IB_TIMEOUT"},
    {"qps_per_connection", "NCCL_IB_QPS_PER_CONNECTION"},
    {"split_data_on_qps", "NCCL_IB_SPLIT_DATA_ON_QPS"},
    {"min_nchannels", "NCCL_MIN_NCHANNELS"},
    {"net_plugin", "NCCL_NET_PLUGIN"},
    {"nvls_enable", "NCCL_NVLS_ENABLE"},
    {"mpi_ld_preload", "LD_PRELOAD"},
}};

std::vector<std::string> with_variable_keys(std::vector<std::string> keys) {
  for (const auto& [key, variable] : multinode_variables) keys.emplace_back(key);
  return keys;
}

/// The variables of the named keys, and then those of extra_env.
Environment multinode_environment(const Yaml& section) {
  Environment environment;
  for (const auto& [key, variable] : multinode_variables) {
    if (const Yaml* value = given(section, key)) environment.emplace_back(variable, plan_list_text(*value));
  }
  const Yaml* const extra = given(section, "extra_env");
  return extra != nullptr ? overlaid(environment, plan_environment(*extra)) : environment;
}

/// In spite of the key's name, these are gigabytes.
double multinode_gbs(const Yaml& value) {
  if (value.number() < 0) throw InputError(value.place, "the threshold is negative; expected GB/s, or 0 for none");
  return value.number();
}

void read_multinode_launcher(const Yaml& section, const std::string& base_folder, Plan& plan) {
  if (plan.hosts.empty()) plan.hosts = plan_hosts(section.at("hosts"));
  if (const Yaml* user = given(section, "ssh_user")) plan.ssh.user = plan_word(*user, "._-@");
  if (const Yaml* preflight = given(section, "ssh_preflight")) plan.ssh.preflight = preflight->boolean();
  if (const Yaml* options = given(section, "plm_rsh_args")) plan.ssh.options = plan_ssh_options(*options);
  if (const Yaml* path = given(section, "mpirun_path")) plan.launcher_path = plan_launcher_path(*path, base_folder);
  if (const Yaml* name = given(section, "oob_tcp_ifname")) plan.interface = plan_word(*name, "._-,/");
  if (const Yaml* folders = given(section, "extra_ld_library_path")) {
    plan.library_path = plan_library_path(*folders, base_folder);
  }
  if (const Yaml* seconds = given(section, "timeout_sec")) plan.timeout_seconds = seconds->integer(1, 10'000'000);
}

void read_multinode_tests(const Yaml& root, const Yaml& section, const std::string& base_folder, Plan& plan) {
  std::string folder;
  if (const Yaml* tools = given(root, "tools")) {
    tools->expect_keys({"install_dir"});
    if (const Yaml* path = given(*tools, "install_dir")) folder = plan_path(*path, base_folder) + "/nccl-tests/build/";
  }
  if (const Yaml* path = given(section, "nccl_tests_dir")) folder = plan_path(*path, base_folder) + "/";
  plan.benchmark = Benchmark::nccl_tests;
  for (const Yaml& test : items_of(section.at("tests"))) {
    const Collective collective = at_place(test.place, [&] { return parse_collective(test.scalar()); });
    const std::string name = test.value.ends_with("_perf")
                                 ? plan_word(test, "._-")
                                 : at_place(test.place, [&] { return program_name(plan.benchmark, collective); });
    add_plan_test({collective, folder + name}, test.place, plan);
  }

  const auto size = [&](std::string_view key) {
    const Yaml& value = section.at(key);
    return at_place(value.place, [&] { return parse_size(value.scalar()); });
  };
  if (given(section, "begin_size") != nullptr || given(section, "end_size") != nullptr) {
    plan.sizes = {size("begin_size"), size("end_size")};
    if (plan.sizes->last < plan.sizes->first) {
      throw InputError(section.at("end_size").place, "end_size is below begin_size; expected it to be at least that");
    }
    if (plan.sizes->last == 0)
      throw InputError(section.at("end_size").place, "end_size is 0, at which nccl-tests never ends");
    if (const Yaml* factor = given(section, "step_factor")) plan.sizes->factor = factor->integer(2, 1 << 30);
  }
  if (const Yaml* count = given(section, "warmup_iters")) plan.warmup = count->integer(0, 1'000'000'000);
  if (const Yaml* count = given(section, "iters")) plan.iterations = count->integer(1, 1'000'000'000);
  if (const Yaml* gpus = given(section, "gpus_per_rank")) plan.gpus_per_rank = gpus->integer(1, 64);
}

PlanTopology multinode_topology(const Yaml& node, PlanTopology topology, const Plan& plan) {
  node.expect_keys(with_variable_keys({"label", "nodes", "gpus_per_node", "cuda_visible_devices", "extra_env", "op_env",
                                       "min_peak_busbw_gbps", "min_share"}));
  topology.place = node.place;
  topology.nodes = node.at("nodes").integer(1, most_plan_hosts);
  topology.ranks_per_node = plan_ranks_for_gpus(node.at("gpus_per_node"), plan);
  if (const Yaml* label = given(node, "label")) topology.label = plan_text(*label);
  topology.environment = multinode_environment(node);
  if (const Yaml* devices = given(node, "cuda_visible_devices")) set_plan_devices(*devices, plan, topology);
  if (const Yaml* each = given(node, "op_env")) topology.collective_environment = plan_collective_environment(*each);
  read_thresholds(node, "min_peak_busbw_gbps", multinode_gbs, plan, topology.thresholds);
  return topology;
}

}  // namespace

void read_multinode_plan(const Yaml& root, const std::string& base_folder, Plan& plan) {
  root.expect_keys({"format", "tools", "report", "multinode_nccl", "launcher", "machine"});
  const Yaml& section = root.at("multinode_nccl");
  section.expect_keys(with_variable_keys({"enabled",
                                          "mode",
                                          "hosts",
                                          "ssh_user",
                                          "ssh_preflight",
                                          "mpirun_path",
                                          "extra_ld_library_path",
                                          "nccl_tests_dir",
                                          "tests",
                                          "topologies",
                                          "begin_size",
                                          "end_size",
                                          "step_factor",
                                          "warmup_iters",
                                          "iters",
                                          "gpus_per_rank",
                                          "timeout_sec",
                                          "oob_tcp_ifname",
                                          "plm_rsh_args",
                                          "extra_env",
                                          "min_peak_busbw_gbps",
                                          "min_share",
                                          "launcher",
                                          "launcher_options",
                                          "machine"}));
  if (const Yaml* report = given(root, "report")) read_plan_report(*report, "output_dir", plan);
  if (const Yaml* enabled = given(section, "enabled")) plan.enabled = enabled->boolean();
  if (const Yaml* mode = given(section, "mode")) plan.description = trim(mode->scalar());
  read_launcher_and_machine(root, base_folder, plan);
  read_launcher_and_machine(section, base_folder, plan);
  read_multinode_launcher(section, base_folder, plan);
  read_multinode_tests(root, section, base_folder, plan);
  plan.environment = multinode_environment(section);

  PlanTopology defaults;
  read_thresholds(section, "min_peak_busbw_gbps", multinode_gbs, plan, defaults.thresholds);
  for (const Yaml& node : section.at("topologies").list()) {
    plan.topologies.push_back(multinode_topology(node, defaults, plan));
  }
}

}  // namespace ringside
