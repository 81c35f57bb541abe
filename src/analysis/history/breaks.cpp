#include "analysis/history/breaks.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/check/facts.h"
#include "analysis/check/validity.h"
#include "analysis/compare/hosts.h"
#include "analysis/compare/scale.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

/// Runs fail often if they failed at so many of the recent points, and at one of the latest.
constexpr std::size_t fewest_failures = 3;
constexpr std::size_t recent_points = 10;
constexpr std::size_t latest_points = 4;

/// Those with a table, and those that died before theirs. Other debug output may well be cut short.
RunPointers attempts_at(const TimePoint& point) {
  RunPointers runs;
  for (const Run& run : point.logs.runs) runs.push_back(&run);
  for (const Run& run : point.logs.evidence) {
    if (run.status == RunStatus::failed) runs.push_back(&run);
  }
  return runs;
}

Findings faults_of_point(const TimePoint& point) {
  Findings faults = point.logs.notes;
  std::erase_if(faults, [](const Finding& note) { return note.code == Code::threshold_not_checked; });
  for (const Run* run : attempts_at(point)) {
    for (Finding& fault : validity_of(*run)) faults.push_back(std::move(fault));
  }
  if (point.logs.runs.empty()) {
    faults.push_back({Code::no_timings,
                      Severity::warning,
                      text("It has no timings{}.", point.lack.empty() ? "" : ": " + point.lack),
                      "Find out why that run left no results, and run it again.",
                      {{point.paths.front()}}});
  }
  std::erase_if(faults, [](const Finding& one) { return one.severity == Severity::info; });
  return faults;
}

/// A fault of the newest point is one of the cluster as it is now. An earlier one only leaves a gap.
void add_failed_points(const History& history, Findings& findings) {
  const std::vector<TimePoint>& points = *history.points;
  Finding gaps{.code = Code::point_skipped};
  std::vector<std::string> names;
  for (std::size_t at = 0; at < points.size(); ++at) {
    Findings faults = faults_of_point(points[at]);
    if (at + 1 == points.size()) {
      for (Finding& fault : faults) {
        fault.message.insert(0, text("At the newest point, {}: ", history.title_of(at)));
        findings.push_back(std::move(fault));
      }
      continue;
    }
    std::erase_if(faults, [](const Finding& one) { return role_of(one.code) != Role::failure; });
    if (faults.empty()) continue;
    names.push_back(text("{} ({})", points[at].name, name_of(faults.front().code)));
    gaps.evidence.push_back(faults.front().evidence.empty() ? Place{points[at].paths.front()}
                                                            : faults.front().evidence[0]);
    if (find_code(faults, Code::wrong_data) != nullptr) gaps.severity = Severity::warning;
  }
  if (names.empty()) return;
  gaps.message = text("Runs that failed or left nothing were left out at {}: {}.",
                      counted(std::ssize(names), "earlier point"), some_of(names));
  gaps.next_step = "'ringside check' on those says why.";
  findings.push_back(std::move(gaps));
}

/// A host that dies every other night is not well on the nights between. A run that names no host goes by its file.
void add_repeated_failures(const History& history, Findings& findings) {
  const std::vector<TimePoint>& points = *history.points;
  const std::size_t count = std::min(points.size(), recent_points);
  std::map<std::string, std::map<std::size_t, const Run*>> failures;
  for (std::size_t at = points.size() - count; at < points.size(); ++at) {
    for (const Run* run : attempts_at(points[at])) {
      if (verdict_given_proof(validity_of(*run)) != Verdict::invalid) continue;
      const std::string& file = run->place.file;
      const std::vector<std::string> hosts = hosts_of_run(*run);
      failures[hosts.empty() ? "in " + file.substr(file.rfind('/') + 1) : "on " + some_of(hosts)][at] = run;
    }
  }
  for (const auto& [where, runs] : failures) {
    const auto& [last, newest] = *runs.rbegin();
    // One unbroken outage was repaired, or else fails the newest point.
    const bool came_back = last - runs.begin()->first >= runs.size();
    if (runs.size() < fewest_failures || !came_back || last + latest_points < points.size()) continue;
    findings.push_back({Code::fails_often,
                        Severity::warning,
                        text("The run {} failed at {} of the last {} points, most recently at {}.", where, runs.size(),
                             count, history.title_of(last)),
                        "'ringside check' on those says why. After a repair, --last leaves them behind.",
                        {newest->place},
                        hosts_of_run(*newest)});
  }
}

/// Hosts without some of their GPUs start a job of another scale, whose series is steady.
void add_lost_gpus(const History& history, Findings& findings) {
  struct Scale {
    const Run* run = nullptr;
    std::size_t first = 0;  // points
    std::size_t last = 0;
  };
  std::map<std::set<std::string>, std::map<int, Scale>> by_hosts;  // and by ranks
  const std::size_t newest = history.points->size() - 1;
  for (std::size_t at = 0; at <= newest; ++at) {
    for (const Run& run : history.points->at(at).logs.runs) {
      if (run.hosts.empty() || run.nodes > std::ssize(run.hosts) || !run.ranks || run.rows.empty() || !used_gpus(run))
        continue;
      Scale& scale =
          by_hosts[{run.hosts.begin(), run.hosts.end()}].try_emplace(*run.ranks, Scale{&run, at}).first->second;
      scale.run = &run;
      scale.last = at;
    }
  }
  for (const auto& [host_set, scales] : by_hosts) {
    const auto now = std::find_if(scales.rbegin(), scales.rend(), [&](auto& one) { return one.second.last == newest; });
    if (now == scales.rbegin() || now == scales.rend()) continue;
    const auto& [most, fullest] = *scales.rbegin();
    // Half or fewer are another test, if it ran beside the whole one.
    if (2 * now->first <= most && now->second.first <= fullest.last) continue;
    const std::vector<std::string> hosts(host_set.begin(), host_set.end());
    findings.push_back({Code::missing_hardware,
                        Severity::warning,
                        text("The job on {} runs with {}, and had {} until {}.", some_of(hosts),
                             counted(now->first, "GPU"), most, history.title_of(fullest.last)),
                        "Count the GPUs with nvidia-smi -L or rocm-smi. If that is meant, --last leaves the earlier "
                        "points behind.",
                        {fullest.run->place},
                        hosts});
  }
}

using SweptSizes = std::map<std::size_t, std::set<std::uint64_t>>;  // by point

/// Each size is held against its own past, so a step that came with a new set of sizes would go unseen.
void add_exchanged_sweeps(const History& history, Findings& findings) {
  const std::size_t count = history.points->size();
  std::map<RunScale, SweptSizes> sweeps;
  std::map<RunScale, const Run*> newest;
  for (std::size_t at = 0; at < count; ++at) {
    for (const Run& run : history.points->at(at).logs.runs) {
      if (run.status != RunStatus::ok || run.rows.empty()) continue;
      const RunScale scale = scale_of_run(run);
      std::set<std::uint64_t>& sizes = sweeps[scale][at];
      for (const Row& row : run.rows) sizes.insert(row.total_bytes);
      if (at + 1 == count) newest[scale] = &run;
    }
  }
  for (const auto& [scale, run] : newest) {
    const SweptSizes& own = sweeps.at(scale);
    const auto is_related = [&](const SweptSizes::value_type& sweep) {
      return std::any_of(sweep.second.begin(), sweep.second.end(),
                         [&](std::uint64_t bytes) { return own.rbegin()->second.contains(bytes); });
    };
    const auto first = std::find_if(own.begin(), own.end(), is_related);
    if (first == own.begin() || !std::all_of(first, own.end(), is_related)) continue;
    findings.push_back({Code::sizes_unmatched,
                        Severity::warning,
                        text("{}: from {} on, the sweep shares no size with the earlier ones, so a step there would "
                             "not show.",
                             describe(*run), history.title_of(first->first)),
                        text("Run the earlier sizes too, or start there with --last {}.", count - first->first),
                        {run->place}});
  }
}

/// A script that copies "the latest log" goes on doing so when its benchmark no longer runs.
void add_stale_copies(const History& history, Findings& findings) {
  constexpr std::size_t fewest_sizes = 8;  // fewer times may agree by chance, as they are rounded
  const std::vector<TimePoint>& points = *history.points;
  if (points.size() < 2) return;
  const auto contents_of = [](const Run& run) {
    std::vector<double> times;
    times.reserve(run.rows.size());
    for (const Row& row : run.rows) times.push_back(row.seconds);
    return std::pair(run.hosts, std::move(times));
  };
  std::set<std::pair<std::vector<std::string>, std::vector<double>>> before;
  for (const Run& run : points[points.size() - 2].logs.runs) before.insert(contents_of(run));
  Finding copies{.code = Code::stale_copy,
                 .severity = Severity::warning,
                 .next_step = "See whether the benchmark still runs there, and where the logs are copied from."};
  std::set<std::string> hosts;
  for (const Run& run : points.back().logs.runs) {
    if (run.source != Source::measured || run.rows.size() < fewest_sizes || !before.contains(contents_of(run)))
      continue;
    copies.evidence.push_back(run.place);
    hosts.insert(run.hosts.begin(), run.hosts.end());
  }
  if (copies.evidence.empty()) return;
  copies.message =
      text("Every time of {} at {} is the same as at {}, as in a copy.", counted(std::ssize(copies.evidence), "run"),
           history.title_of(points.size() - 1), history.title_of(points.size() - 2));
  copies.hosts.assign(hosts.begin(), hosts.end());
  findings.push_back(std::move(copies));
}

}  // namespace

Findings breaks_in(const History& history) {
  Findings findings;
  for (const auto add :
       {add_failed_points, add_repeated_failures, add_lost_gpus, add_exchanged_sweeps, add_stale_copies})
    add(history, findings);
  return findings;
}

}  // namespace ringside
