// From the stories of all series to one change for each job, member and event, and the verdict on them.

#include "analysis/history/history.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <tuple>

#include "analysis/compare/hosts.h"
#include "analysis/compare/shape.h"
#include "analysis/history/breaks.h"
#include "analysis/history/coverage.h"
#include "analysis/history/details.h"
#include "analysis/history/level.h"
#include "analysis/history/narrate.h"
#include "analysis/history/outliers.h"
#include "core/text.h"

namespace ringside {
namespace {

/// One event shows in several bands, where noise may date it differently.
bool are_one_event(const History& history, const HistoryChange& a, const HistoryChange& b) {
  const Shift& one = a.episode.shift;
  const Shift& other = b.episode.shift;
  if (a.band == b.band || a.member.has_value() != b.member.has_value()) return false;
  if (a.member && history.member_of(a)->name != history.member_of(b)->name) return false;
  const bool alike = a.episode.state == b.episode.state || (lasts(a) && lasts(b));
  return alike && one.start <= other.end + 1 && other.start <= one.end + 1;
}

void add_jobs_and_stories(History& history, double least_amount, const OnProgress& on_progress) {
  std::vector<JobSeries> jobs = series_of(*history.points);
  SeriesCounts counts;
  for (const JobSeries& job : jobs) {
    if (job.rows_in_place) continue;
    counts.fleets += job.bands.size();
    for (const SizeBand& band : job.bands) counts.members += band.members.size();
  }
  StepsProgress progress(on_progress, counts.fleets);
  for (JobSeries& job : jobs) {
    std::vector<BandStory> stories;
    if (job.rows_in_place) {
      stories = stories_in_place(job, history.jobs.back(), counts, least_amount);
    } else {
      for (const SizeBand& band : job.bands) {
        stories.push_back(story_of(band, counts, least_amount));
        progress.step();
      }
      excuse_outliers(job, stories);
      add_slower_sizes(job, stories, counts, least_amount);
    }
    if (stories.empty()) continue;
    history.jobs.push_back(std::move(job));
    history.stories.push_back(std::move(stories));
  }
}

/// The host that is in each of several sets of hosts since a point, as where all are paired with one. Empty for none.
std::string host_in_every_set(const SizeBand& band, std::size_t start) {
  std::set<std::vector<std::string>> sets;
  for (const HostSeries& member : band.members) {
    for (std::size_t point = start; point < member.readings.size(); ++point) {
      if (member.readings[point].run != nullptr) sets.insert(hosts_of_run(*member.readings[point].run));
    }
  }
  if (sets.size() < 2) return "";
  std::vector<std::string> shared = *sets.begin();
  for (const std::vector<std::string>& set : sets)
    std::erase_if(shared, [&](const std::string& host) { return !std::binary_search(set.begin(), set.end(), host); });
  return shared.size() == 1 ? shared.front() : "";
}

void add_changes_of_job(History& history, std::size_t job, const LogTimes& measured) {
  std::vector<HistoryChange> all;
  for (std::size_t number = 0; number < history.jobs[job].bands.size(); ++number) {
    const SizeBand& band = history.jobs[job].bands[number];
    const BandStory& story = history.stories[job][number];
    const bool gone = attendance_of(band.fleet, measured).gone;
    for (const Episode& one : story.fleet.episodes)
      all.push_back({job, number, std::nullopt, one, gone, {}, host_in_every_set(band, one.shift.start)});
    for (std::size_t i = 0; i < band.members.size(); ++i) {
      for (const Episode& one : story.members[i].episodes)
        all.push_back({job, number, i, one, gone || attendance_of(band.members[i].times, band.fleet).gone});
    }
  }
  // Bandwidth is what people watch, so smaller sizes stand for an event only where they show it clearly better.
  // So does a single size.
  const auto rank = [&](const HistoryChange& change) {
    const SizeBand& band = history.band_of(change);
    return std::tuple(
        change.gone, change.episode.state,
        -std::abs(change.episode.amount) * std::pow(1.5, static_cast<double>(band.range)) / (band.single ? 2 : 1));
  };
  std::stable_sort(all.begin(), all.end(), [&](auto& a, auto& b) { return rank(a) < rank(b); });
  const auto first = std::ssize(history.changes);
  for (HistoryChange& change : all) {
    const auto repeats = [&](const HistoryChange& kept) { return are_one_event(history, kept, change); };
    if (std::none_of(history.changes.begin() + first, history.changes.end(), repeats))
      history.changes.push_back(std::move(change));
  }
}

}  // namespace

std::string describe(const JobSeries& job) { return describe(Comparison{.subject = job.subject}); }

std::string History::title_of(std::size_t point) const {
  const TimePoint& own = points->at(point);
  if (!own.date || find_date(own.name)) return own.name;
  return text("{} ({})", own.name, to_string(Date{own.date->seconds}));
}

History judge_history(TimePoints points, double same_within_percent, const PlanOverrides& held_against,
                      const OnProgress& on_progress) {
  History history{.findings = std::move(points.notes),
                  .points = std::make_shared<const std::vector<TimePoint>>(std::move(points.points)),
                  .by_date = points.by_date};
  add_jobs_and_stories(history, std::log1p(same_within_percent / 100), progress_between(on_progress, 0, 0.8));
  const LogTimes measured = measured_points(history.jobs, history.points->size());
  for (std::size_t job = 0; job < history.jobs.size(); ++job) add_changes_of_job(history, job, measured);
  std::stable_sort(history.changes.begin(), history.changes.end(), [](auto& a, auto& b) {
    return std::tuple(!lasts(a), a.episode.state, -std::abs(a.episode.amount)) <
           std::tuple(!lasts(b), b.episode.state, -std::abs(b.episode.amount));
  });
  narrate_changes(history);
  for (Finding& finding : breaks_in(history)) history.findings.push_back(std::move(finding));
  for (Finding& finding : coverage_of(history)) history.findings.push_back(std::move(finding));
  if (verdict_of(history.findings) < Verdict::fail) {
    for (Finding& finding : level_of_newest_point(history, held_against))
      history.findings.push_back(std::move(finding));
  }
  sort_findings(history.findings);
  history.verdict = verdict_of(history.findings);
  if (on_progress) on_progress(1);
  return history;
}

}  // namespace ringside
