// Each stage adds one kind of part to those that have been tested, so that what goes wrong in it is most likely of that
// kind. A launch is held against its peers, which is sharp and finds where a fault is. It is also held against its
// threshold or prediction, which is blunter, but is all that shows a fleet to be slow throughout.
#include "analysis/stages/stages.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "analysis/stages/findings.h"
#include "analysis/stages/locate.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside::stages {
namespace {

using StageState = StageOutcome::State;

class Stager {
 public:
  Stager(const Staging& staging, double tolerance, const Cluster& cluster)
      : staging_(staging), ledger_(staging, tolerance, cluster), faults_(staging) {}

  Acceptance run(const std::vector<std::string>& names) {
    for (const Staging::Stage& stage : staging_.stages) {
      StageOutcome& outcome = done_.outcome.stages.emplace_back(StageOutcome{stage.kind, StageState::not_run, halt_});
      if (halt_.empty()) run_stage(stage, outcome);
    }
    doubt_last_failures();
    settle_results();
    settle_hosts();
    done_.outcome.faults = std::move(faults_.all);
    done_.results = std::move(ledger_.results);
    done_.findings = findings_of(done_, staging_, names);
    done_.verdict = verdict_given_proof(done_.findings);
    for (const Result& result : done_.results) done_.verdict = std::max(done_.verdict, result.verdict);
    return std::move(done_);
  }

 private:
  bool is_behind_fault(std::size_t host) const {
    return faults_.has(Fault::Kind::leaf, host) || faults_.has(Fault::Kind::uplinks, host);
  }

  /// Where the hosts are only assumed to share one leaf, its halves stand for two.
  std::vector<Hosts> leaves_to_cross() const {
    std::vector<Hosts> leaves = by_leaf(staging_, faults_.hosts_in_service());
    if (leaves.size() != 1 || !staging_.leaves_assumed || leaves.front().size() < 4) return leaves;
    const Hosts& all = leaves.front();
    return {{all.begin(), all.begin() + std::ssize(all) / 2}, {all.begin() + std::ssize(all) / 2, all.end()}};
  }

  /// The jobs of the stages that run groups of hosts. A slow leaf would hide what the rest of a larger job does.
  std::vector<Block> groups_of(StageKind kind) const {
    const Hosts hosts = faults_.hosts_in_service();
    if (kind == StageKind::leaves) return leaf_blocks(staging_, hosts);
    std::vector<Block> groups;
    for (int rail = 0; kind == StageKind::rails && rail < staging_.gpus; ++rail) {
      for (Block& block : leaf_blocks(staging_, hosts, {rail})) groups.push_back(std::move(block));
    }
    if (kind == StageKind::rails) return groups;
    Hosts sound;
    Hosts others;
    for (const std::size_t host : hosts) (is_behind_fault(host) ? others : sound).push_back(host);
    const bool burn_in = kind == StageKind::burn_in;
    if (sound.size() > (burn_in ? 0 : 1)) groups.push_back({std::move(sound)});
    for (Hosts& leaf : by_leaf(staging_, burn_in ? others : Hosts{})) groups.push_back({std::move(leaf)});
    return groups;
  }

  /// Empty if the stage has something to test.
  std::string why_needless(StageKind kind) const {
    const std::size_t hosts = faults_.hosts_in_service().size();
    const bool alone = kind == StageKind::nodes || kind == StageKind::burn_in;
    if (hosts < (alone ? 1 : 2))
      return staging_.leaf_of_host.size() == 1 && hosts == 1 ? "there is one host" : "too few good hosts are left";
    if (kind == StageKind::burn_in && hosts * std::max(staging_.ranks_per_node, staging_.gpus) == 1)
      return "there is one rank";
    if (kind == StageKind::rails && staging_.gpus < 2)
      return staging_.gpus == 0 ? "the benchmark uses no GPUs" : "a node has one GPU";
    if (kind == StageKind::across_leaves && leaves_to_cross().size() < 2) return "all hosts are on one leaf";
    if (kind == StageKind::whole && groups_of(kind).empty()) return "too few hosts are left on good leaves";
    return "";
  }

  void test(StageKind kind) {
    const Search search{staging_, ledger_, faults_};
    if (kind == StageKind::nodes) return test_nodes(search);
    if (kind == StageKind::pairs) return test_pairs(search);
    if (kind == StageKind::across_leaves) return test_across_leaves(search, leaves_to_cross());
    test_groups(search, groups_of(kind));
  }

  /// Of the results from `first` on, which are of one collective.
  void note_gaps(std::size_t first, StageOutcome& outcome) {
    const auto begin = ledger_.results.begin() + static_cast<std::ptrdiff_t>(first);
    const auto end = ledger_.results.end();
    if (begin == end) return;
    // Larger jobs would only fail too, each at the cost of a time-out.
    if (outcome.kind <= StageKind::pairs && std::all_of(begin, end, [](const Result& one) { return one.failed(); }))
      halt_ = text("no launch of the stage {} worked", name_of(outcome.kind));
    std::map<Hosts, const Result*> last_burns;
    for (auto result = begin; result != end && outcome.kind == StageKind::burn_in; ++result)
      last_burns[result->trial.hosts] = &*result;
    for (const auto& [hosts, result] : last_burns) {
      if (result->trial.retest || !ledger_.is_short_burn(*result)) continue;
      outcome.state = StageState::unfinished;
      outcome.reason = text("its calls took {:.3g} s of the {:.4g} s that were asked for", result->sample.busy_seconds,
                            ledger_.burn_seconds());
    }
  }

  void run_stage(const Staging::Stage& stage, StageOutcome& outcome) {
    outcome.reason = why_needless(stage.kind);
    outcome.state = outcome.reason.empty() ? StageState::done : StageState::needless;
    if (outcome.state == StageState::needless) return;
    const int rounds_before = ledger_.rounds;
    try {
      for (const Collective collective : stage.collectives) {
        if (!halt_.empty()) break;
        const std::size_t first = ledger_.results.size();
        ledger_.begin(stage, collective);
        test(stage.kind);
        faults_.tidy();
        note_gaps(first, outcome);
      }
    } catch (const Unfinished&) {
      outcome.state = StageState::unfinished;
      outcome.reason = halt_ = "the run ended early";
      ended_early_ = true;
    }
    outcome.rounds = ledger_.rounds - rounds_before;
  }

  /// If nothing has worked for a whole stage since a host failed, the launches themselves broke down, as when an
  /// allocation ends. Its retests then showed nothing.
  void doubt_last_failures() {
    const std::deque<Result>& all = ledger_.results;
    const auto worked = std::find_if(all.rbegin(), all.rend(), [](const Result& result) { return !result.failed(); });
    if (worked == all.rend() || worked->trial.stage == all.back().trial.stage) return;
    const auto is_doubtful = [&](const Fault& fault) {
      return fault.symptom == Fault::Symptom::failed && fault.stage >= worked->trial.stage;
    };
    for (Fault& fault : faults_.all) {
      if (is_doubtful(fault) && fault.blames()) fault.kind = Fault::Kind::untested;
    }
    std::erase_if(faults_.all, [&](const Fault& fault) { return is_doubtful(fault) && !fault.is_of_one_host(); });
  }

  using TestKey = std::tuple<StageKind, Collective, Gpus>;
  static TestKey test_of(const Trial& trial) { return {trial.stage, trial.collective, trial.gpus}; }

  /// A slow launch that no fault explains was chance, if each of its hosts did well in another of its kind.
  void settle_results() {
    std::map<TestKey, std::set<std::size_t>> good_hosts;
    for (const Result& result : ledger_.results) {
      if (!result.bad()) good_hosts[test_of(result.trial)].insert(result.trial.hosts.begin(), result.trial.hosts.end());
    }
    for (Result& result : ledger_.results) {
      const Hosts& hosts = result.trial.hosts;
      const std::set<std::size_t>& good = good_hosts[test_of(result.trial)];
      result.verdict = result.sample.verdict;
      if (result.bad() || result.verdict != Verdict::pass) result.explained = faults_.cause_of(result) != nullptr;
      if (!result.bad()) continue;
      const bool searched = !ended_early_ || result.trial.stage != ledger_.results.back().trial.stage;
      const bool chance = !result.explained && !result.failed() && !result.collapsed && searched &&
                          std::all_of(hosts.begin(), hosts.end(), [&](auto host) { return good.contains(host); });
      const bool certain = result.explained || result.collapsed;
      result.verdict = chance ? Verdict::pass : std::max(result.verdict, certain ? Verdict::fail : Verdict::unjudged);
      // A failure that is put down to a part shows that part to be bad.
      if (result.explained && result.sample.state == Sample::State::failed) result.verdict = Verdict::fail;
      result.explained = result.explained || chance;
    }
  }

  void settle_hosts() {
    Outcome& outcome = done_.outcome;
    outcome.hosts.assign(staging_.leaf_of_host.size(), Verdict::planned);
    for (StageOutcome& stage : outcome.stages) {
      std::set<std::size_t> hosts;
      stage.verdict = stage.state <= StageState::needless ? Verdict::pass : Verdict::unjudged;
      for (const Result& result : ledger_.results) {
        if (result.trial.stage != stage.kind) continue;
        ++stage.launches;
        const Fault* cause = result.explained ? faults_.cause_of(result) : nullptr;
        stage.verdict = std::max(stage.verdict, result.verdict);
        for (const std::size_t host : result.trial.hosts) {
          if (result.sample.state != Sample::State::unlaunched) hosts.insert(host);
          if (cause == nullptr) outcome.hosts[host] = std::max(outcome.hosts[host], result.verdict);
        }
      }
      stage.hosts = static_cast<int>(hosts.size());
    }
    const bool whole = std::all_of(outcome.stages.begin(), outcome.stages.end(),
                                   [](const StageOutcome& stage) { return stage.state <= StageState::needless; });
    for (Verdict& verdict : outcome.hosts) {
      if (verdict == Verdict::planned || !whole) verdict = std::max(verdict, Verdict::unjudged);
    }
    for (const Fault& fault : faults_.all) {
      const Verdict verdict = fault.blames() ? Verdict::fail : Verdict::unjudged;
      for (const std::size_t host : fault.hosts) outcome.hosts[host] = std::max(outcome.hosts[host], verdict);
    }
  }

  const Staging& staging_;
  Ledger ledger_;
  Faults faults_;
  std::string halt_;  // why no further stage runs
  bool ended_early_ = false;
  Acceptance done_;
};

}  // namespace

std::string_view name_of(StageOutcome::State state) {
  return std::array{"done", "needless", "unfinished", "not-run"}.at(static_cast<std::size_t>(state));
}

std::vector<Staging::Stage> stages_of(const Plan& plan) {
  std::vector<Staging::Stage> all;
  for (const Plan::Stage& stage : plan.stages) {
    all.push_back({stage.kind, {}, stage.iterations, stage.seconds});
    for (const PlanTest& test : stage.tests) all.back().collectives.push_back(test.collective);
  }
  return all;
}

Acceptance accept(const Staging& staging, const std::vector<std::string>& host_names, double tolerance,
                  const Cluster& cluster) {
  return Stager(staging, tolerance, cluster).run(host_names);
}

}  // namespace ringside::stages
