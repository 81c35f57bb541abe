#include "launch/learn_node.h"

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "analysis/evidence.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/logs.h"
#include "formats/plans/values.h"
#include "launch/commands.h"
#include "launch/process.h"
#include "launch/run_folder.h"
#include "records/staging.h"

namespace ringside {
namespace {

constexpr std::size_t most_asked_nodes = 8;
constexpr double learning_seconds = 60;
constexpr std::string_view section_mark = "ringside section ";

/// The amdgpu driver gives each CPU a gpu_id of 0.
constexpr const char* learning_script =
    "exec 2>/dev/null; part() { echo; echo ringside section $1; }; part cpus; getconf _NPROCESSORS_ONLN; "
    "part gpus; nvidia-smi -L && nvidia-smi topo -m; part amd; cat /sys/class/kfd/kfd/topology/nodes/*/gpu_id; "
    "part ports; ibstat || ibstatus; part tests; command -v all_reduce_perf; part end";

void count_ports(LearntNode& node) {
  InputFile file(learnt_ports_name);
  file.contents = std::make_shared<const std::string>(node.port_listing);
  try {
    for (const Run& listing : read_logs({file}).evidence) {
      const std::vector<Port> ports = Evidence(listing).listed_ports;
      for (const Port& port : ports) node.gigabits = std::max(node.gigabits, port.active ? port.gigabits : 0);
      for (const Port& port : ports) node.nics += port.active && port.gigabits == node.gigabits ? 1 : 0;
    }
  } catch (const InputError&) {
    node.nics = 0;  // it has no ibstat, or no RDMA
  }
  if (node.nics == 0) node.port_listing.clear();
}

std::optional<LearntNode> node_in_answer(const std::string& host, std::string_view answer) {
  std::map<std::string, std::string> sections;
  std::string name;
  for (std::size_t at = 0; at < answer.size();) {
    const std::string_view line = answer.substr(at, answer.find('\n', at) - at);
    at += line.size() + 1;
    if (line.starts_with(section_mark)) name = trim(line.substr(section_mark.size()));
    sections[name] += line.starts_with(section_mark) ? "" : std::string(line) + "\n";
  }
  if (!sections.contains("end")) return std::nullopt;
  LearntNode node{
      .host = host,
      .cpus = static_cast<int>(std::clamp<std::int64_t>(to_integer(trim(sections["cpus"])).value_or(0), 0, most_ranks)),
      .has_gpu_tests = !trim(sections["tests"]).empty(),
      .port_listing = sections["ports"]};
  for (const std::string_view line : split(sections["gpus"], '\n'))
    node.gpus += line.starts_with("GPU ") && line.find("(UUID") != std::string_view::npos ? 1 : 0;
  if (node.gpus > 0) {
    node.gpu_listing = sections["gpus"];
  } else {
    for (const std::string_view id : split_blanks(sections["amd"])) node.gpus += to_integer(id) > 0 ? 1 : 0;
    node.amd = node.gpus > 0;
  }
  node.gpus = std::min(node.gpus, most_plan_ranks_per_node);
  count_ports(node);
  return node;
}

}  // namespace

std::optional<LearntNode> learn_node(const Plan& plan, const Site& site) {
  std::vector<PlanHost> hosts = plan.hosts;
  std::erase_if(hosts, [&](const PlanHost& host) {
    if (site.launcher == Launcher::srun) return !why_unusable(site.slurm, host.address).empty();
    return !plan.ssh.preflight && !is_this_machine(host);
  });
  const std::size_t count = std::min(hosts.size(), most_asked_nodes);
  std::vector<CommandLine> commands;
  commands.reserve(count);
  const auto host_at = [&](std::size_t i) -> const PlanHost& { return hosts[i * hosts.size() / count]; };
  for (std::size_t i = 0; i < count; ++i)
    commands.push_back(command_on_host({"sh", "-c", learning_script}, host_at(i), plan, site));
  const std::vector<BriefResult> answers = run_briefly(commands, learning_seconds);
  const auto merit = [](const LearntNode& node) {
    return std::tuple(node.gpus, node.nics * node.gigabits, node.has_gpu_tests);
  };
  std::optional<LearntNode> best;
  for (std::size_t i = 0; i < count; ++i) {
    std::optional<LearntNode> node = node_in_answer(host_at(i).name, answers[i].output);
    if (node && (!best || merit(*node) > merit(*best))) best = std::move(node);
  }
  return best;
}

void save_listings(const LearntNode& node, const std::string& folder) {
  if (!node.gpu_listing.empty())
    RawLog(text("{}/{}/nvidia-smi.txt", folder, learnt_folder_name)).write(node.gpu_listing);
  if (!node.port_listing.empty()) RawLog(text("{}/{}", folder, learnt_ports_name)).write(node.port_listing);
}

}  // namespace ringside
