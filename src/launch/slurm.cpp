#include "launch/slurm.h"

#include <algorithm>
#include <initializer_list>

#include "core/host_list.h"
#include "core/text.h"
#include "core/units.h"
#include "launch/commands.h"
#include "launch/process.h"
#include "launch/site.h"

namespace ringside {
namespace {

constexpr double sinfo_seconds = 30;

/// From "gpu:h100:8(S:0,1),shard:16" or "(null)".
int gpus_in_gres(std::string_view gres) {
  std::string plain;
  bool in_brackets = false;
  for (const char c : gres) {
    in_brackets = in_brackets || c == '(';
    if (!in_brackets) plain += c;
    in_brackets = in_brackets && c != ')';
  }
  std::int64_t gpus = 0;
  for (const std::string_view entry : split(plain, ',')) {
    const std::vector<std::string_view> parts = split(entry, ':');
    if (parts.front() == "gpu") gpus += std::clamp<std::int64_t>(to_integer(parts.back()).value_or(1), 0, most_ranks);
  }
  return static_cast<int>(std::min<std::int64_t>(gpus, most_ranks));
}

}  // namespace

Slurm slurm_of_environment(const Plan& plan) {
  Slurm slurm{.in_job = !inherited_value("SLURM_JOB_ID").empty(),
              .reservation = has_option(plan.launcher_options, "reservation") ||
                             !inherited_value("SLURM_RESERVATION").empty() ||
                             variable_in(plan.environment, "SLURM_RESERVATION")};
  if (!slurm.in_job) return slurm;
  const std::string list = inherited_value("SLURM_JOB_NODELIST");
  slurm.job_hosts = at_place({"SLURM_JOB_NODELIST"},
                             [&] { return expand_host_list(list.empty() ? inherited_value("SLURM_NODELIST") : list); });
  // They would show each rank only some GPUs, or ask a small step for what the whole job has.
  for (const char* name : {"SLURM_GPUS", "SLURM_GPUS_PER_TASK", "SLURM_GPUS_PER_SOCKET", "SLURM_GPU_BIND",
                           "SLURM_NTASKS_PER_GPU", "SLURM_TRES_PER_TASK", "SLURM_TRES_BIND", "SLURM_CPUS_PER_TASK",
                           "SLURM_NTASKS_PER_NODE", "SLURM_NNODES", "SLURM_JOB_NUM_NODES"}) {
    if (!inherited_value(name).empty() && !variable_in(plan.environment, name))
      slurm.inherited_requests.emplace_back(name);
  }
  return slurm;
}

std::string slurm_program(const std::string& srun, const std::string& name) {
  return srun.substr(0, srun.rfind('/') + 1) + name;
}

void read_sinfo(std::string_view output, Slurm& slurm) {
  for (const std::string_view line : split(output, '\n')) {
    const std::vector<std::string_view> fields = split_blanks(line);
    const std::optional<std::int64_t> cpus = fields.size() >= 3 ? to_integer(fields[1]) : std::nullopt;
    if (!cpus) continue;
    slurm.nodes[std::string(fields[0])] = {static_cast<int>(std::clamp<std::int64_t>(*cpus, 0, most_ranks)),
                                           fields.size() > 3 ? gpus_in_gres(fields[3]) : 0, lower(fields[2])};
  }
}

void ask_sinfo(Slurm& slurm, const std::string& srun) {
  const CommandLine sinfo{
      .words = {slurm_program(srun, "sinfo"), "--all", "--Node", "--noheader", "--format=%N %c %T %G"}};
  const BriefResult result = run_briefly(std::vector{sinfo}, sinfo_seconds).front();
  if (result.exit_status != 0) slurm.failure = last_words_of(result.output);
  read_sinfo(result.output, slurm);
}

std::string why_unusable(const Slurm& slurm, const std::string& node) {
  const auto found = slurm.nodes.find(node);
  if (found == slurm.nodes.end()) return "its state in Slurm is unknown";
  if (!slurm.job_hosts.empty() && std::count(slurm.job_hosts.begin(), slurm.job_hosts.end(), node) == 0)
    return "it is not in this Slurm job";
  const std::string& state = found->second.state;
  const auto is_any = [&](std::initializer_list<std::string_view> parts) {
    return std::any_of(parts.begin(), parts.end(), [&](auto part) { return state.find(part) != std::string::npos; });
  };
  // A job keeps the nodes that it has, and a reservation is how one runs on nodes in maintenance.
  const bool out = is_any({"down", "inval", "future", "unknown", "*"}) && !is_any({"power"});
  const bool closed = !slurm.in_job && is_any({"drain", "fail", "blocked", "perfctrs", "reboot", "@", "^"});
  const bool reserved = !slurm.in_job && !slurm.reservation && is_any({"maint", "reserved", "$"});
  return out || closed || reserved ? "its state in Slurm is " + state : "";
}

Slurm::Node resources_of(const Slurm& slurm, const std::vector<PlanHost>& hosts) {
  Slurm::Node resources;
  const auto add = [&](const Slurm::Node& node) {
    resources.cpus = resources.cpus == 0 ? node.cpus : std::min(resources.cpus, node.cpus);
    resources.gpus = std::max(resources.gpus, node.gpus);
  };
  for (const PlanHost& host : hosts) {
    if (const auto found = slurm.nodes.find(host.address); found != slurm.nodes.end()) add(found->second);
  }
  if (!hosts.empty()) return resources;
  for (const auto& [name, node] : slurm.nodes) add(node);
  return resources;
}

}  // namespace ringside
