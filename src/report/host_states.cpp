// A host takes the state of its worst result. A bad result that a blamed host or a suspect leaf accounts for says
// nothing about the other hosts in it, and so is left out: one slow node must not colour all of its partners.
#include "report/host_states.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "core/code.h"
#include "core/host_list.h"
#include "core/text.h"

namespace ringside {
namespace {

class HostStates {
 public:
  using State = ClusterMap::State;

  HostStates(const std::vector<HostsResult>& results, const Findings& findings, Verdict verdict,
             std::vector<ClusterMap::Host> known)
      : results_(results), findings_(findings), verdict_(verdict) {
    map_.hosts = std::move(known);
    // nccl-tests cuts a name at its first dot.
    for (std::size_t at = 0; at < map_.hosts.size(); ++at) numbers_.emplace(map_.hosts[at].name, at);
    for (std::size_t at = 0; at < map_.hosts.size(); ++at) {
      const std::string& name = map_.hosts[at].name;
      numbers_.emplace(name.substr(0, name.find('.')), at);
    }
    std::vector<std::string> names = blamed_by(findings, verdict).hosts;
    for (const HostsResult& result : results) names.insert(names.end(), result.hosts.begin(), result.hosts.end());
    for (const std::string& name : in_host_order(std::move(names))) {
      if (numbers_.emplace(name, map_.hosts.size()).second) map_.hosts.push_back({.name = name});
      seen_leaves_.insert(host(name).leaf);
    }
    for (const Finding& finding : findings) {
      for (const std::string& name : blamed_by({finding}, verdict).hosts) blame(host(name), name_of(finding.code));
    }
  }

  ClusterMap finish() {
    judge_leaves();
    judge_hosts();
    for (const Finding& finding : findings_) weigh_gap(finding);
    std::erase_if(map_.hosts, [&](const ClusterMap::Host& one) { return !seen_leaves_.contains(one.leaf); });
    return std::move(map_);
  }

 private:
  struct Tally {
    int runs = 0;
    int good = 0;
    int bad = 0;

    void add(Verdict verdict) {
      ++runs;
      good += verdict == Verdict::pass ? 1 : 0;
      bad += verdict >= Verdict::fail ? 1 : 0;
    }
  };

  ClusterMap::Host& host(const std::string& name) { return map_.hosts[numbers_.at(name)]; }

  static void blame(ClusterMap::Host& one, const std::string& code) {
    if (one.state != State::bad) one.note = code;
    one.state = State::bad;
  }

  bool has_blamed_host(const HostsResult& result) {
    return std::any_of(result.hosts.begin(), result.hosts.end(),
                       [&](const std::string& name) { return host(name).state == State::bad; });
  }

  /// Empty if the result lies within one leaf.
  std::set<std::string> leaves_crossed(const HostsResult& result) {
    std::set<std::string> leaves;
    for (const std::string& name : result.hosts) leaves.insert(host(name).leaf);
    leaves.erase("");
    if (leaves.size() < 2) leaves.clear();
    return leaves;
  }

  /// A leaf is suspect if every run that leaves it is bad, while some other run across nodes is good.
  void judge_leaves() {
    std::map<std::string, Tally> tallies;
    bool network_works = false;
    for (const HostsResult& result : results_) {
      if (result.verdict == Verdict::planned || has_blamed_host(result)) continue;
      network_works = network_works || (result.hosts.size() > 1 && result.verdict == Verdict::pass);
      for (const std::string& leaf : leaves_crossed(result)) tallies[leaf].add(result.verdict);
    }
    for (const auto& [leaf, tally] : tallies) {
      if (network_works && tally.runs > 1 && tally.bad == tally.runs) {
        suspect_leaves_.insert(leaf);
        map_.leaves.push_back({leaf, State::affected, text("all {} runs across it fell short", tally.runs)});
      } else if (tally.good == tally.runs) {
        map_.leaves.push_back({leaf, State::good, text("{} across it passed", counted(tally.runs, "run"))});
      }
    }
  }

  void judge_hosts() {
    std::map<std::size_t, Tally> tallies;
    for (const HostsResult& result : results_) {
      if (result.verdict == Verdict::planned) continue;
      const std::set<std::string> leaves = leaves_crossed(result);
      const bool explained =
          result.verdict != Verdict::pass &&
          (has_blamed_host(result) ||
           std::any_of(leaves.begin(), leaves.end(), [&](const auto& leaf) { return suspect_leaves_.contains(leaf); }));
      for (const std::string& name : result.hosts) {
        Tally& tally = tallies[numbers_.at(name)];
        if (!explained) tally.add(result.verdict);
      }
    }
    for (const auto& [number, tally] : tallies) {
      ClusterMap::Host& one = map_.hosts[number];
      if (one.state == State::bad) continue;
      const bool good = tally.good > 0 && (tally.good == tally.runs || verdict_ == Verdict::pass);
      one.state = tally.bad > 0 ? State::affected : good ? State::good : State::unjudged;
      one.note = tally.runs == 0 ? "a fault elsewhere spoilt its runs"
                                 : text("{} of {} passed", tally.good, counted(tally.runs, "run"));
    }
  }

  /// Good runs don't make up for those that a plan lacks, or for hardware that its hosts lack.
  void weigh_gap(const Finding& finding) {
    if (finding.code != Code::hosts_untested && finding.code != Code::missing_hardware) return;
    const std::set<std::string> named(finding.hosts.begin(), finding.hosts.end());
    for (ClusterMap::Host& one : map_.hosts) {
      if (one.state != State::good || !(named.empty() || named.contains(one.name))) continue;
      one.state = State::unjudged;
      one.note = name_of(finding.code);
    }
  }

  const std::vector<HostsResult>& results_;
  const Findings& findings_;
  Verdict verdict_;
  ClusterMap map_;
  std::map<std::string, std::size_t> numbers_;
  std::set<std::string> seen_leaves_;
  std::set<std::string> suspect_leaves_;
};

}  // namespace

ClusterMap map_of_results(const std::vector<HostsResult>& results, const Findings& findings, Verdict verdict,
                          std::vector<ClusterMap::Host> known) {
  return HostStates(results, findings, verdict, std::move(known)).finish();
}

}  // namespace ringside
