#include "launch/preflight.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "core/code.h"
#include "core/text.h"
#include "core/units.h"
#include "launch/commands.h"
#include "launch/process.h"
#include "records/secrets.h"

namespace ringside {
namespace {

constexpr double probe_seconds = 30;

/// Takes "p:PROGRAM" and "c:CPUS" as arguments, and repeats those that the host lacks.
constexpr const char* probe_script =
    R"(for need do what=${need#?:}; case $need in c:*) taskset -c "$what" true;; */*) test -x "$what";; )"
    R"(*) command -v "$what";; esac >/dev/null 2>&1 || printf "ringside lacks %s\n" "$need"; done; )"
    "echo ringside cpus $(getconf _NPROCESSORS_ONLN)";

std::set<std::string> needs_of(const Case& one) {
  std::set<std::string> needs = {"p:" + one.program};
  if (!one.variant.cpus.empty()) needs.insert("c:" + one.variant.cpus);
  if (one.variant.busy_cpu) needs.insert(text("c:{}", *one.variant.busy_cpu));
  return needs;
}

std::vector<PlanHost> hosts_or_this_machine(const Case& one) {
  return one.hosts.empty() ? std::vector<PlanHost>{{own_host_name(), "localhost"}} : one.hosts;
}

class Preflight {
 public:
  Preflight(std::vector<Case>& cases, const Plan& plan, const Site& site) : plan_(plan), site_(site) {
    for (Case& one : cases) {
      if (one.state != CaseState::planned) continue;
      for (const PlanHost& host : hosts_or_this_machine(one)) {
        Demand& demand = demands_[host.address];
        demand.host = host;
        demand.cases.push_back(&one);
        demand.needs.merge(needs_of(one));
        demand.processes = std::max(demand.processes, one.ranks_per_node);
      }
    }
  }

  std::vector<Finding> run() {
    if (!site_.launcher_program.empty() && find_executable(site_.launcher_program).empty()) {
      for (const auto& [address, demand] : demands_) skip(demand, "", "the launcher is missing");
      return {{Code::launcher_missing, Severity::error,
               text("The launcher {} is not on this machine.", shell_word(site_.launcher_program)),
               "Put it on the PATH, or name it in the plan (launcher_path or mpirun_path)."}};
    }
    if (site_.launcher == Launcher::srun) {
      ask_slurm();
    } else {
      probe_hosts();
    }
    std::vector<Finding> findings;
    for (auto& [message, problem] : problems_) {
      constexpr std::size_t most_named = 10;
      const std::size_t count = problem.hosts.size();
      problem.finding.hosts = problem.hosts;
      problem.hosts.resize(std::min(count, most_named));
      problem.finding.message = text("{}{}: {}.", join(problem.hosts, ", "),
                                     count > most_named ? text(" and {} more", count - most_named) : "", message);
      findings.push_back(problem.finding);
    }
    return findings;
  }

 private:
  struct Demand {
    PlanHost host;
    std::vector<Case*> cases;
    std::set<std::string> needs;
    int processes = 0;
  };
  struct Problem {
    Finding finding;
    std::vector<std::string> hosts;
  };

  /// The host's cases that have this need, or all of them.
  static void skip(const Demand& demand, const std::string& need, const std::string& reason) {
    for (Case* one : demand.cases) {
      if (one->state != CaseState::planned || (!need.empty() && !needs_of(*one).contains(need))) continue;
      one->state = CaseState::skipped;
      one->reason = reason;
    }
  }

  /// Hosts with the same problem share a finding.
  void report(const Demand& demand, const std::string& need, const Finding& finding) {
    problems_.try_emplace(finding.message, Problem{finding}).first->second.hosts.push_back(demand.host.name);
    if (finding.severity == Severity::error) skip(demand, need, text("{}: {}", demand.host.name, finding.message));
  }

  void weigh_cpus(const Demand& demand, std::string_view count) {
    const std::int64_t cpus = to_integer(count).value_or(demand.processes);
    if (cpus >= demand.processes || plan_.oversubscribe) return;
    report(demand, "",
           {Code::too_few_slots, Severity::warning,
            text("{} ranks would share {}, which the launcher may refuse and which spoils the timings",
                 demand.processes, counted(cpus, "CPU")),
            "Use fewer ranks per node, or say 'oversubscribe: true'."});
  }

  void read_probe(const Demand& demand, const BriefResult& result) {
    bool answered = false;
    for (const std::string_view line : split(result.output, '\n')) {
      const std::string rest(line.substr(std::min(line.size(), std::string_view("ringside lacks p:").size())));
      if (line.starts_with("ringside lacks p:")) {
        report(demand, "p:" + rest,
               {Code::program_missing, Severity::error, text("there is no program {}", shell_word(rest)),
                "Install it at that path on every host, or correct the plan. For 'accept', give --programs."});
      } else if (line.starts_with("ringside lacks c:")) {
        report(demand, "c:" + rest,
               {Code::cpus_missing, Severity::error, text("taskset can't use the CPUs {}", rest),
                "Compare the variant's cpus and busy_cpu with what lscpu shows there."});
      } else if (line.starts_with("ringside cpus")) {
        answered = true;
        weigh_cpus(demand, split_blanks(line).back());
      }
    }
    if (answered) return;
    const std::string why =
        result.exit_status ? last_words_of(result.output) : text("no answer in {} s", probe_seconds);
    report(demand, "",
           {Code::host_unreachable, Severity::error, text("the login failed ({})", why),
            text("Make this work without a password: {}",
                 secrets_of(plan_).shell_line(ssh_command(plan_, demand.host, "true")))});
  }

  void probe_hosts() {
    std::vector<const Demand*> asked;
    std::vector<CommandLine> commands;
    for (const auto& [address, demand] : demands_) {
      const bool local = is_this_machine(demand.host);
      if (!local && !plan_.ssh.preflight) continue;
      CommandLine probe{.words = {"sh", "-c", probe_script, "sh"}};
      probe.words.insert(probe.words.end(), demand.needs.begin(), demand.needs.end());
      commands.push_back(local ? probe : ssh_command(plan_, demand.host, to_string(probe)));
      asked.push_back(&demand);
    }
    const std::vector<BriefResult> results = run_briefly(commands, probe_seconds);
    for (std::size_t i = 0; i < asked.size() && !interrupted(); ++i) read_probe(*asked[i], results[i]);
  }

  /// Compute nodes often refuse ssh, and a probe through srun would wait in the queue.
  void ask_slurm() {
    const Slurm& slurm = site_.slurm;
    std::set<std::string> programs;
    for (const auto& [address, demand] : demands_) {
      programs.insert(demand.needs.lower_bound("p:"), demand.needs.end());
      if (!slurm.failure.empty()) {
        report(demand, "",
               {Code::host_unreachable, Severity::error, text("Slurm doesn't answer ({})", slurm.failure),
                "Make sinfo work, or choose another launcher."});
      } else if (const std::string why = why_unusable(slurm, address); !plan_.hosts.empty() && !why.empty()) {
        report(demand, "",
               {Code::host_unreachable, Severity::error, why,
                "Give each host under its Slurm name, and see 'sinfo -R' for why one is out of service. Reserved "
                "nodes need --reservation among the launcher's options."});
      } else if (!plan_.hosts.empty()) {
        weigh_cpus(demand, std::to_string(slurm.nodes.at(address).cpus));
      }
    }
    for (const std::string& need : programs) {
      if (!plan_.container.image.empty() || !find_executable(need.substr(2)).empty()) continue;
      report({.host = {own_host_name()}}, need,
             {Code::program_missing, Severity::warning, text("there is no program {}", shell_word(need.substr(2))),
              "Make sure that the compute nodes have it."});
    }
  }

  const Plan& plan_;
  const Site& site_;
  std::map<std::string, Demand> demands_;    // by address
  std::map<std::string, Problem> problems_;  // by message
};

}  // namespace

std::vector<Finding> preflight(std::vector<Case>& cases, const Plan& plan, const Site& site) {
  return Preflight(cases, plan, site).run();
}

}  // namespace ringside
