#include "analysis/compare/hosts.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/check/matrix.h"
#include "analysis/compare/shape.h"
#include "analysis/statistics.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

constexpr double plain_change_percent = 20;  // a change this large counts even at a single size

using ChangesOfHost = std::map<std::string, std::vector<const HostChange*>>;

/// The comparisons in which each host got slower, without the hosts that were as fast as before in any other.
ChangesOfHost uncleared_hosts(const std::vector<HostChange>& changes) {
  ChangesOfHost suspects;
  for (const HostChange& change : changes) {
    for (const std::string& host : change.hosts) {
      if (change.slower) suspects[host].push_back(&change);
    }
  }
  for (const HostChange& change : changes) {
    for (const std::string& host : change.hosts) {
      if (change.cleared) suspects.erase(host);
    }
  }
  return suspects;
}

/// One slower pair may just have a slow path. A host is the cause if it got slower alone, or with two partners that are
/// each in fewer slower runs than it is.
bool is_common_cause(const std::string& host, const ChangesOfHost& suspects) {
  const std::vector<const HostChange*>& own = suspects.at(host);
  if (own.front()->hosts.size() == 1) return true;
  const auto is_rival = [&](const std::string& other) {
    return other != host && suspects.contains(other) && suspects.at(other).size() >= own.size();
  };
  return std::count_if(own.begin(), own.end(), [&](const HostChange* change) {
           return std::none_of(change->hosts.begin(), change->hosts.end(), is_rival);
         }) >= 2;
}

}  // namespace

std::vector<std::string> hosts_of_run(const Run& run) {
  std::set<std::string> hosts(run.hosts.begin(), run.hosts.end());
  for (const auto& [key, value] : run.labels) {
    if (hosts.empty() && names_host(key) && !value.empty()) hosts.insert(value);
  }
  return {hosts.begin(), hosts.end()};
}

HostChange host_change_of(const RunPair& pair, const Comparison& comparison) {
  HostChange change{.job = describe(comparison.subject),
                    .hosts = hosts_of_run(*pair.changed.timed.front()),
                    .place = pair.changed.run.place};
  if (comparison.invalid) return change;
  std::vector<double> percents;
  percents.reserve(comparison.sizes.size());
  for (const SizeComparison& size : comparison.sizes) percents.push_back(size.change_percent);
  change.slower = comparison.verdict == Change::slower && (sizes_judged(comparison, Change::slower).size() > 1 ||
                                                           percents[comparison.quoted] >= plain_change_percent);
  const bool only_noisy =
      comparison.verdict == Change::unstable && std::max(median(percents), percents.back()) < plain_change_percent / 2;
  change.cleared = comparison.verdict <= Change::faster || only_noisy;
  return change;
}

std::vector<std::string> hosts_to_blame(const std::vector<HostChange>& changes) {
  if (std::none_of(changes.begin(), changes.end(), [](const HostChange& one) { return one.cleared; })) return {};
  const ChangesOfHost suspects = uncleared_hosts(changes);
  std::vector<std::string> hosts;
  for (const auto& suspect : suspects) {
    if (is_common_cause(suspect.first, suspects)) hosts.push_back(suspect.first);
  }
  // So many nodes that are slower only across the network more likely share a switch.
  if (changes.front().hosts.size() != 1 && hosts.size() > most_unrelated_nodes) return {};
  return hosts;
}

Findings blame_slower_hosts(const std::vector<HostChange>& changes) {
  const auto cleared = std::count_if(changes.begin(), changes.end(), [](const HostChange& one) { return one.cleared; });
  const ChangesOfHost suspects = uncleared_hosts(changes);
  const bool alone = changes.front().hosts.size() == 1;
  Findings found;
  for (const std::string& host : hosts_to_blame(changes)) {
    const std::vector<const HostChange*>& own = suspects.at(host);
    Finding& finding = found.emplace_back(
        Finding{.code = Code::slow_node,
                .severity = Severity::error,
                .message = text("{}: {} got slower {}, unlike {} without it.", own.front()->job, host,
                                alone ? "on its own" : text("in each of its {} sets of hosts", own.size()),
                                counted(cleared, "comparison")),
                .next_step = "Drain it, and check its log with 'ringside check'.",
                .hosts = {host},
                .blames = true});
    for (const HostChange* change : own) finding.evidence.push_back(change->place);
  }
  return found;
}

}  // namespace ringside
