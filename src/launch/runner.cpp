#include "launch/runner.h"

#include <algorithm>
#include <filesystem>
#include <list>
#include <map>
#include <set>

#include "analysis/plan/outcome.h"
#include "core/text.h"
#include "launch/cases.h"
#include "launch/running_case.h"

namespace ringside {
namespace {

class Runner {
 public:
  Runner(Manifest& manifest, const Plan& plan, const std::function<void(const std::string&)>& tell)
      : manifest_(manifest), plan_(plan), tell_(tell) {}

  void run_planned() {
    std::vector<Case*> round;
    for (Case& one : manifest_.cases) {
      if (one.state != CaseState::planned) continue;
      if (!round.empty() && (one.round == 0 || one.round != round.front()->round))
        run_together(std::exchange(round, {}));
      round.push_back(&one);
    }
    run_together(round);
  }

  void run_together(const std::vector<Case*>& cases) {
    std::list<RunningCase> running;
    for (auto next = cases.begin(); (next != cases.end() && !interrupted()) || !running.empty();) {
      const auto first = next;
      for (; next != cases.end() && std::ssize(running) < plan_.scan.parallel && !interrupted(); ++next) {
        if (!skips_dead_host(**next)) start(**next, running);
      }
      if (next != first) save_manifest(manifest_);
      std::vector<const Process*> processes;
      for (RunningCase& one : running) {
        if (interrupted()) one.stop(CaseState::interrupted, "it was interrupted");
        for (const Process* process : one.processes()) processes.push_back(process);
      }
      Process::wait_for_any(processes);
      if (running.remove_if([&](RunningCase& one) { return has_ended(one); }) > 0) save_manifest(manifest_);
    }
  }

 private:
  /// A node that hangs alone would cost a time-out in every round.
  bool skips_dead_host(Case& one) const {
    const auto dead =
        std::find_if(one.hosts.begin(), one.hosts.end(), [&](auto& host) { return failed_alone_.contains(host.name); });
    if (one.nodes == 1 || one.retest || one.stage || dead == one.hosts.end()) return false;
    one.state = CaseState::skipped;
    one.reason = dead->name + " failed on its own";
    return true;
  }

  void tell_progress(const Case& one, std::size_t running) const {
    const std::vector<Case>& all = manifest_.cases;
    const std::ptrdiff_t waiting =
        std::count_if(all.begin(), all.end(), [](auto& c) { return c.state == CaseState::planned; });
    const double each = ended_ == 0 ? 0 : (steady_seconds() - start_) / ended_;
    tell_(text("[{}/{}] {}{}", std::ssize(all) - waiting + 1, all.size(), one.label,
               ended_ == 0 ? "" : text(" (about {} left)", format_duration(each * (waiting + running)))));
  }

  void start(Case& one, std::list<RunningCase>& running) {
    if (!one.stage) tell_progress(one, running.size());
    set_log_aside(manifest_, one);
    running.emplace_back(one, manifest_.path_of(one.log_name()), plan_.timeout_seconds, manifest_.secrets);
  }

  bool has_ended(RunningCase& running) {
    if (!running.advance()) return false;
    ++ended_;
    const Case& one = running.subject();
    if (one.state == CaseState::finished) return true;
    tell_(text("  {} did not finish: {}", one.label, one.reason));
    if (one.round > 0 && one.nodes == 1) failed_alone_.insert(one.hosts.front().name);
    return true;
  }

  Manifest& manifest_;
  const Plan& plan_;
  const std::function<void(const std::string&)>& tell_;
  double start_ = steady_seconds();
  int ended_ = 0;
  std::set<std::string> failed_alone_;
};

Threshold threshold_of_like_case(const Manifest& manifest, const Case& one) {
  const auto& all = manifest.cases;
  const auto alike = std::find_if(all.begin(), all.end(), [&](const Case& other) { return other.nodes == one.nodes; });
  return alike != all.end() ? alike->threshold : one.threshold;
}

Case retest_case(const Manifest& manifest, const Plan& plan, const Site& site, std::vector<std::size_t> hosts,
                 int round) {
  hosts.erase(std::unique(hosts.begin(), hosts.end()), hosts.end());
  Case one = scan_case(plan, site, hosts, round);
  one.retest = true;
  one.label += " (retest)";
  one.threshold = threshold_of_like_case(manifest, one);
  return one;
}

}  // namespace

void run_cases(Manifest& manifest, const Plan& plan, const Site& site,
               const std::function<void(const std::string&)>& tell) {
  Runner runner(manifest, plan, tell);
  runner.run_planned();
  while (plan.kind == Plan::Kind::scan && !interrupted()) {
    const auto retests = scan_retests(manifest);
    if (retests.empty()) return;
    const int round = manifest.cases.back().round + 1;
    for (const auto& [first, second] : retests) {
      const Case planned{.id = "retest", .hosts = {manifest.hosts[first], manifest.hosts[second]}};
      manifest.cases.push_back(retest_case(manifest, plan, site, host_numbers(planned, plan.hosts, plan.file), round));
    }
    runner.run_planned();
  }
}

void run_round(Manifest& manifest, const Plan& plan, const std::vector<Case*>& cases,
               const std::function<void(const std::string&)>& tell) {
  Runner(manifest, plan, tell).run_together(cases);
}

bool has_log_on_disk(const Manifest& manifest, const Case& one) {
  return one.has_log() && std::filesystem::exists(manifest.path_of(one.log_name()));
}

void plan_missing_cases(Manifest& manifest, const Plan& plan, const Site& site) {
  std::map<std::string, Case> fresh;
  std::set<std::string> known;
  for (const Case& one : manifest.cases) known.insert(one.id);
  for (const Case& one : planned_cases(plan, site)) {
    fresh.emplace(one.id, one);
    // The run may have tested only its first host alone.
    const bool further_host = plan.kind == Plan::Kind::acceptance && one.nodes == 1 && !one.hosts.empty() &&
                              one.hosts.front().name != plan.hosts.front().name;
    if (further_host && !known.contains(one.id)) manifest.cases.push_back(one);
  }
  const auto is_retest = [](const Case& one) { return one.retest; };
  if (std::ssize(fresh) >
      std::ssize(manifest.cases) - std::count_if(manifest.cases.begin(), manifest.cases.end(), is_retest))
    throw InputError({plan.file}, "the plan has cases that this run lacks; start a new run");
  for (Case& one : manifest.cases) {
    if (fresh.contains(one.id)) one.threshold = fresh.at(one.id).threshold;
    if (one.retest) one.threshold = threshold_of_like_case(manifest, one);
    const bool logged = has_log_on_disk(manifest, one);
    if (logged && one.state == CaseState::finished) continue;
    if (one.retest)
      fresh.emplace(one.id, retest_case(manifest, plan, site, host_numbers(one, plan.hosts, plan.file), one.round));
    if (!fresh.contains(one.id)) {
      throw InputError({plan.file}, text("the plan no longer has the case {}; start a new run", in_quotes(one.id)));
    }
    Case& again = fresh.at(one.id);
    again.earlier_attempts = one.earlier_attempts;
    if (logged) again.earlier_attempts.push_back({one.log_name(), one.state, one.reason});
    one = again;
  }
}

}  // namespace ringside
