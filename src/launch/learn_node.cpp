#include "launch/learn_node.h"

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "analysis/evidence.h"
#include "analysis/plan/learnt_design.h"
#include "analysis/statistics.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/logs.h"
#include "formats/logs/scan.h"
#include "formats/plans/values.h"
#include "launch/commands.h"
#include "launch/process.h"
#include "launch/run_folder.h"
#include "records/staging.h"

namespace ringside {
namespace {

constexpr std::size_t most_queued_questions = 8;
constexpr double learning_seconds = 60;
constexpr std::string_view section_mark = "ringside section ";

/// The amdgpu driver gives each CPU a gpu_id of 0.
constexpr const char* learning_script =
    "exec 2>/dev/null; part() { echo; echo ringside section $1; }; part cpus; getconf _NPROCESSORS_ONLN; "
    "part gpus; nvidia-smi -L && nvidia-smi topo -m; part amd; cat /sys/class/kfd/kfd/topology/nodes/*/gpu_id; "
    "part ports; ibstat || ibstatus; part cards; lspci -k -d 15b3:; part tests; command -v all_reduce_perf; part end";

void count_ports(LearntNode& node) {
  InputFile file(learnt_ports_name);
  file.contents = std::make_shared<const std::string>(node.port_listing);
  try {
    for (const Run& listing : read_logs({file}).evidence) {
      const std::vector<NicPort> ports = Evidence(listing).listed_ports;
      for (const NicPort& port : ports) node.gigabits = std::max(node.gigabits, port.active ? port.gigabits : 0);
      for (const NicPort& port : ports) node.nics += port.active && port.gigabits == node.gigabits ? 1 : 0;
      for (const NicPort& port : ports) node.inactive_ports += port.active ? 0 : 1;
    }
  } catch (const InputError&) {
    node.nics = 0;  // it has no ibstat, or no RDMA
  }
  if (node.nics == 0) node.port_listing.clear();
}

/// lspci's lines for the NICs that no driver has taken, as after a failure of their firmware. ibstat doesn't list them.
std::string cards_without_driver(std::string_view listing) {
  std::vector<std::string> cards;
  bool is_open = false;
  for (const std::string_view line : split(listing, '\n')) {
    if (line.starts_with("Kernel driver in use")) {
      if (std::exchange(is_open, false)) cards.pop_back();
    } else if (scan::has(scan::first_word(line), ".")) {
      is_open =
          scan::has_any(line, {"Infiniband controller", "Ethernet controller"}) && !scan::has(line, "Virtual Function");
      if (is_open) cards.emplace_back(line);
    }
  }
  return cards.empty() ? "" : join(cards, "\n") + "\n";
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
      .port_listing = sections["ports"],
      .idle_cards = cards_without_driver(sections["cards"])};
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

/// A node that shows none may only lack the program that lists them. A few nodes may have a NIC to spare, as for
/// storage, so a node with one for each GPU is held only to what at least half of the nodes have.
void note_lesser_nodes(LearntNode& best, const std::vector<LearntNode>& nodes) {
  std::vector<double> counts;
  counts.reserve(nodes.size());
  for (const LearntNode& node : nodes) counts.push_back(node.nics);
  const double due_nics = std::min<double>(best.nics, std::max<double>(best.gpus, median(counts)));
  for (const LearntNode& node : nodes) {
    if (node.gpus > 0 && node.gpus < best.gpus) best.short_of_gpus.push_back(node.host);
    if (node.nics > 0 && (node.nics < due_nics || node.gigabits < best.gigabits))
      best.short_of_nics.push_back(node.host);
  }
}

}  // namespace

std::optional<LearntNode> learn_node(const Plan& plan, const Site& site) {
  std::vector<PlanHost> hosts = plan.hosts;
  std::erase_if(hosts, [&](const PlanHost& host) {
    if (site.launcher == Launcher::srun) return !why_unusable(site.slurm, host.address).empty();
    return !plan.ssh.preflight && !is_this_machine(host);
  });
  const bool queues = site.launcher == Launcher::srun && !site.slurm.in_job;
  const std::size_t count = queues ? std::min(hosts.size(), most_queued_questions) : hosts.size();
  std::vector<CommandLine> commands;
  commands.reserve(count);
  const auto host_at = [&](std::size_t i) -> const PlanHost& { return hosts[i * hosts.size() / count]; };
  for (std::size_t i = 0; i < count; ++i)
    commands.push_back(command_on_host({"sh", "-c", learning_script}, host_at(i), plan, site));
  const std::vector<BriefResult> answers = run_briefly(commands, learning_seconds);
  const auto merit = [](const LearntNode& node) {
    return std::tuple(node.gpus, node.nics * node.gigabits, node.has_gpu_tests);
  };
  std::vector<LearntNode> nodes;
  for (std::size_t i = 0; i < count; ++i) {
    std::optional<LearntNode> node = node_in_answer(host_at(i).name, answers[i].output);
    if (node) nodes.push_back(std::move(*node));
  }
  if (nodes.empty()) return std::nullopt;
  LearntNode best =
      *std::max_element(nodes.begin(), nodes.end(), [&](auto& a, auto& b) { return merit(a) < merit(b); });
  note_lesser_nodes(best, nodes);
  return best;
}

void save_listings(const LearntNode& node, const std::string& folder) {
  if (!node.gpu_listing.empty())
    RawLog(text("{}/{}/nvidia-smi.txt", folder, learnt_folder_name)).write(node.gpu_listing);
  if (!node.port_listing.empty()) RawLog(text("{}/{}", folder, learnt_ports_name)).write(node.port_listing);
  if (!node.idle_cards.empty()) RawLog(text("{}/{}", folder, idle_cards_name)).write(node.idle_cards);
}

}  // namespace ringside
