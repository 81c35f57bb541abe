// From changes to findings: the hosts to blame for the members that got slower, and what their logs say changed then.

#include "analysis/history/narrate.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "analysis/compare/hosts.h"
#include "analysis/compare/shape.h"
#include "analysis/history/details.h"
#include "analysis/history/what_changed.h"
#include "analysis/statistics.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

using ChangeState = Episode::State;
using HistoryChanges = std::vector<HistoryChange*>;

/// The distinct sets of hosts in which a member has run while a change lasted.
std::set<std::vector<std::string>> host_sets_since(const History& history, const HistoryChange& change) {
  const std::vector<Reading>& readings = history.member_of(change)->readings;
  std::set<std::vector<std::string>> sets;
  const std::size_t end = change.episode.recovered_at.value_or(readings.size());
  for (std::size_t point = change.episode.shift.start; point < end; ++point) {
    if (readings[point].run != nullptr) sets.insert(hosts_of_run(*readings[point].run));
  }
  return sets;
}

/// A drift may show in some of a host's pairs before it does in the others. So a member clears its hosts only if it
/// lost under half as much as a slower one.
bool clears_its_hosts(const History& history, const HistoryChange& slower, const HostSeries& member) {
  const MoveAlong own = move_along(member.times, slower.episode.shift);
  const double of_fleet = move_along(history.band_of(slower).fleet, slower.episode.shift).amount;
  const double of_slower = move_along(history.member_of(slower)->times, slower.episode.shift).amount;
  return own.weight > 0 && own.amount < std::max(of_slower, of_slower + of_fleet) / 2;
}

/// By the rule of `compare`, from the members that got slower and those that didn't.
std::vector<std::string> culprits_of_job(const History& history, std::size_t job) {
  std::set<std::vector<std::string>> slower;
  std::set<std::string> in_doubt;
  std::map<std::string, const HistoryChange*> change_of_host;
  for (const HistoryChange& change : history.changes) {
    if (change.job != job || !change.member || !lasts(change)) continue;
    in_doubt.insert(history.member_of(change)->name);
    if (change.episode.state != ChangeState::slower) continue;
    slower.merge(host_sets_since(history, change));
    for (const std::string& host : history.member_of(change)->hosts) change_of_host.try_emplace(host, &change);
  }
  if (change_of_host.empty()) return {};
  std::vector<HostChange> changes;
  for (const std::vector<std::string>& hosts : slower) {
    if (!hosts.empty()) changes.push_back({.hosts = hosts, .slower = true});
  }
  for (const HostSeries& member : history.band_of(*change_of_host.begin()->second).members) {
    if (in_doubt.contains(member.name)) continue;
    for (const std::string& host : member.hosts) {
      const auto suspect = change_of_host.find(host);
      if (suspect == change_of_host.end() || clears_its_hosts(history, *suspect->second, member))
        changes.push_back({.hosts = {host}, .cleared = true});
    }
  }
  return hosts_to_blame(changes);
}

std::string reading_in_words(const Row& row) {
  return row.busbw_gbs > 0 && row.total_bytes > (1 << 20) ? format_number(*row.busbw_gbs) + " GB/s"
                                                          : format_seconds(row.seconds);
}

/// A member's readings before a change and at its newest point. For the fleet, those of the member that moved as the
/// median one did.
std::optional<std::pair<Reading, Reading>> readings_around(const History& history, const HistoryChange& change) {
  const SizeBand& band = history.band_of(change);
  const Shift& shift = change.episode.shift;
  std::vector<std::tuple<double, Reading, Reading>> moves;
  for (const HostSeries& member : band.members) {
    const std::optional<std::size_t> before = point_before(member.times, shift.start);
    const std::optional<std::size_t> after = point_before(member.times, shift.until + 1);
    if ((change.member && &member != history.member_of(change)) || !before || after < shift.start) continue;
    moves.emplace_back(member.times[*after] - member.times[*before], member.readings[*before], member.readings[*after]);
  }
  if (moves.empty()) return std::nullopt;
  std::stable_sort(moves.begin(), moves.end(), [](auto& a, auto& b) { return std::get<0>(a) < std::get<0>(b); });
  const auto& [amount, before, after] = moves[moves.size() / 2];
  return std::pair(before, after);
}

class HistoryNarrator {
 public:
  explicit HistoryNarrator(History& history) : history_(history) {}

  void narrate() {
    for (std::size_t job = 0; job < history_.jobs.size(); ++job) {
      for (const std::string& host : culprits_of_job(history_, job)) culprits_.insert(host);
    }
    std::erase_if(history_.changes, [&](const HistoryChange& change) { return is_of_victims(change); });
    std::map<std::string, HistoryChanges> of_culprit;
    std::map<std::tuple<std::size_t, ChangeState, bool>, HistoryChanges> of_others;
    for (HistoryChange& change : history_.changes) {
      if (!change.member) {
        add_group({&change});
      } else if (!lasts(change) || !is_explained(change)) {
        of_others[{change.job, change.episode.state, change.gone}].push_back(&change);
      } else if (change.episode.state == ChangeState::slower) {
        for (const std::string& host : history_.member_of(change)->hosts) of_culprit[host].push_back(&change);
      }
    }
    for (const auto& [host, changes] : of_culprit) {
      if (culprits_.contains(host)) add_culprit(host, changes);
    }
    for (const auto& [key, changes] : of_others) add_group(changes);
  }

 private:
  bool has_culprit(const std::vector<std::string>& hosts) const {
    return std::any_of(hosts.begin(), hosts.end(), [&](const std::string& host) { return culprits_.contains(host); });
  }

  /// Whether a culprit was in each of the member's runs since.
  bool is_explained(const HistoryChange& change) const {
    const std::set<std::vector<std::string>> sets = host_sets_since(history_, change);
    return std::all_of(sets.begin(), sets.end(), [&](const auto& hosts) { return has_culprit(hosts); });
  }

  /// Where partners change, a culprit slows each in turn, and in a small fleet the median too.
  bool is_of_victims(const HistoryChange& change) const {
    if (culprits_.empty() || change.episode.state == ChangeState::faster) return false;
    if (change.member) return !has_culprit(history_.member_of(change)->hosts) && is_explained(change);
    if (culprits_.contains(change.shared_host)) return true;
    std::vector<double> moves;  // of the runs without a culprit
    for (const HostSeries& member : history_.band_of(change).members) {
      LogTimes times = member.times;
      for (std::size_t point = change.episode.shift.start; point < times.size(); ++point) {
        if (has_time(times[point]) && has_culprit(hosts_of_run(*member.readings[point].run))) times[point] = no_time;
      }
      if (const MoveAlong move = move_along(times, change.episode.shift); move.weight > 0) moves.push_back(move.amount);
    }
    return !moves.empty() && median(moves) < change.episode.amount / 3;
  }

  /// "drifted 14.2% slower from night03 on, by 1.9% a point".
  std::string in_words(const HistoryChange& change) const {
    const Episode& episode = change.episode;
    const Shift& shift = episode.shift;
    const std::string amount =
        text("{:.1f}% {}", percent_of_log(std::abs(episode.amount)), episode.amount > 0 ? "slower" : "faster");
    const std::string start = history_.title_of(shift.start);
    if (episode.recovered_at == shift.start + 1) return text("was {} at {} only", amount, start);
    std::string words = text("got {} in a step at {}", amount, start);
    if (shift.gradual) {
      const double each = std::abs(shift.after - shift.before) / static_cast<double>(shift.end - shift.start + 1);
      words = text("drifted {} from {} to {}, by {:.1f}% a point", amount, start, history_.title_of(shift.end),
                   percent_of_log(each));
    }
    if (episode.recovered_at) words += text(", and had recovered by {}", history_.title_of(*episode.recovered_at));
    return words + (change.gone && episode.state <= ChangeState::suspected ? ", and is no longer measured" : "");
  }

  Finding finding_about(const HistoryChange& change, const std::string& who) const {
    Finding finding{.message = text("{}: {} {}.", describe(history_.jobs[change.job]), who, in_words(change))};
    if (const auto readings = readings_around(history_, change)) {
      const auto [before, after] = *readings;
      const std::vector<std::uint64_t>& sizes = history_.band_of(change).sizes;
      if (sizes.size() > 1) finding.message += text(" That is the mean {}.", at_sizes(sizes));
      finding.message +=
          text(" At {} it went from {} to {}.", format_bytes(static_cast<double>(after.row->total_bytes)),
               reading_in_words(*before.row), reading_in_words(*after.row));
      finding.evidence = {{after.run->place.file, after.row->line}, {before.run->place.file, before.row->line}};
    }
    return finding;
  }

  void add_culprit(const std::string& host, const HistoryChanges& changes) {
    // A job on one node says most about it.
    HistoryChange& telling = **std::min_element(changes.begin(), changes.end(), [&](auto* a, auto* b) {
      return history_.jobs[a->job].subject.nodes < history_.jobs[b->job].subject.nodes;
    });
    Finding finding = finding_about(telling, host);
    std::set<std::vector<std::string>> sets;
    std::set<std::size_t> jobs;
    for (const HistoryChange* change : changes) {
      if (change->job == telling.job) sets.merge(host_sets_since(history_, *change));
      jobs.insert(change->job);
    }
    if (sets.size() > 1)
      finding.message += text(" It is slower in {} sets of hosts, unlike those without it.", sets.size());
    if (jobs.size() > 1)
      finding.message += text(" It is slower in {} too.", counted(std::ssize(jobs) - 1, "other job"));
    finding.code = Code::slow_node;
    finding.severity = Severity::error;
    finding.next_step = "Drain it, and check its newest log with 'ringside check'.";
    finding.hosts = {host};
    finding.blames = true;
    history_.findings.push_back(std::move(finding));
    add_causes(telling, {host});
  }

  std::string name_of_fleet(const HistoryChange& change) const {
    const std::vector<HostSeries>& members = history_.band_of(change).members;
    if (!change.shared_host.empty()) return "every run with " + change.shared_host;
    if (members.size() > 1) return "the whole fleet";
    return members.front().name.empty() ? "it" : members.front().name;
  }

  /// Changes of one job and state for which no host is to blame. The first is the largest.
  void add_group(const HistoryChanges& changes) {
    HistoryChange& first = *changes.front();
    const HostSeries* member = history_.member_of(first);
    Finding finding = finding_about(first, member != nullptr ? member->name : name_of_fleet(first));
    std::set<std::string> hosts;
    std::set<std::string> others;
    for (const HistoryChange* change : changes) {
      const HostSeries* own = history_.member_of(*change);
      if (own != nullptr) hosts.insert(own->hosts.begin(), own->hosts.end());
      if (own != nullptr && own->name != member->name) others.insert(own->name);
    }
    if (!others.empty())
      finding.message += text(" Likewise, at their own times: {}.", some_of({others.begin(), others.end()}));
    finding.hosts = {hosts.begin(), hosts.end()};
    if (const auto& all = history_.band_of(first).members; all.size() == 1) finding.hosts = all.front().hosts;
    finding.code = first.episode.shift.gradual ? Code::drift : Code::step_change;
    if (first.episode.state == ChangeState::recovered) finding.code = Code::recovered;
    if (first.episode.state == ChangeState::faster) finding.code = Code::got_faster;
    if (first.episode.state == ChangeState::outlier) {
      finding.code = Code::maybe_slower;
      finding.message += " Earlier points had outliers like it; it counts if the next points bear it out.";
    } else if (lasts(first) && first.episode.state == ChangeState::suspected) {
      finding.code = Code::maybe_slower;
      finding.severity = Severity::warning;
      finding.message += " So few points can't show that this lasts.";
      finding.next_step = "Run it again, and give that as a further point.";
    } else if (lasts(first)) {
      finding.severity = Severity::error;
      finding.next_step = member == nullptr ? "Look at what was installed or set then, and at what the hosts share. "
                                              "'ringside compare' on a point before and one after shows each size."
                                            : "These runs can't tell a slow host from a slow path or switch. Run each "
                                              "of these hosts alone and with other partners, as a scan does.";
    }
    if (!first.shared_host.empty()) name_shared_host(first, finding);
    history_.findings.push_back(finding);
    add_causes(first, finding.hosts);
  }

  /// By the times alone, a slow host that is in every run looks just like a slow fleet. Its own log lines can tell.
  void name_shared_host(const HistoryChange& change, Finding& finding) const {
    finding.hosts = {change.shared_host};
    if (finding.severity != Severity::error) return;
    const Findings causes = what_changed_at(history_, change);
    finding.blames = std::any_of(causes.begin(), causes.end(), [&](const Finding& cause) {
      return cause.blames && cause.severity != Severity::info && cause.hosts == finding.hosts;
    });
    if (finding.blames) {
      finding.code = Code::slow_node;
      finding.next_step = "Drain it, and check its newest log with 'ringside check'.";
      return;
    }
    finding.message += text(" No run is without it, so either {} got slower, or all did.", change.shared_host);
    finding.next_step =
        text("Run the same job on other hosts only. If it is as fast as before, drain {}.", change.shared_host);
  }

  /// What several changes have in common is said once.
  void add_causes(HistoryChange& change, const std::vector<std::string>& hosts) {
    for (Finding& cause : what_changed_at(history_, change)) {
      if (std::count(change.codes.begin(), change.codes.end(), cause.code) == 0) change.codes.push_back(cause.code);
      cause.blames = false;
      // A change that costs no time now calls for no action.
      if (!lasts(change)) cause = {cause.code, Severity::info, cause.message, "", cause.evidence};
      const auto [entry, fresh] = causes_.try_emplace({cause.severity, cause.message}, history_.findings.size());
      if (fresh) history_.findings.push_back(std::move(cause));
      std::vector<std::string>& known = history_.findings[entry->second].hosts;
      for (const std::string& host : hosts) {
        if (std::find(known.begin(), known.end(), host) == known.end()) known.push_back(host);
      }
    }
  }

  History& history_;
  std::set<std::string> culprits_;
  std::map<std::pair<Severity, std::string>, std::size_t> causes_;  // into the findings
};

}  // namespace

void narrate_changes(History& history) { HistoryNarrator(history).narrate(); }

}  // namespace ringside
