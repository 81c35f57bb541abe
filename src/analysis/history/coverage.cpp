#include "analysis/history/coverage.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/check/facts.h"
#include "analysis/compare/shape.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

/// Beyond either, a series can't show that it is steady. The first is `compare`'s limit.
constexpr double most_history_noise = 0.05;
constexpr double most_hidden_step = 0.2;
/// Of the speed: at the newest point as in a scan, and night after night as in a plan in stages.
constexpr double least_lag_behind_peers = 0.2;
constexpr double least_lasting_lag = 0.1;

bool is_too_noisy(const SeriesStory& story) {
  return story.noise > most_history_noise || story.least_step > most_hidden_step;
}

/// Some members of a band, for one finding.
struct NamedMembers {
  std::vector<std::string> names;
  std::set<std::string> hosts;
  std::vector<Place> places;

  void add(const HostSeries& member, std::size_t point) {
    names.push_back(member.name.empty() ? "the runs that name no host" : member.name);
    hosts.insert(member.hosts.begin(), member.hosts.end());
    places.push_back(member.readings[point].run->place);
  }
};

class JobCoverage {
 public:
  /// `measured` has a time at each point at which any job has one.
  JobCoverage(const History& history, std::size_t job, const LogTimes& measured, Findings& findings)
      : history_(history), number_(job), job_(history.jobs[job]), findings_(findings) {
    const LogTimes own = measured_points({&job_, 1}, measured.size());
    whole_ = attendance_of(own, measured);
    for (std::size_t band = 0; band < job_.bands.size(); ++band) {
      bands_.push_back(attendance_of(job_.bands[band].fleet, own));
      if (!job_.bands[band].single && bands_[band].missed == 0 &&
          (!main_ || bands_[band].count >= fewest_history_points))
        main_ = band;
    }
  }

  bool is_current() const { return !whole_.gone && (whole_.missed == 0 || whole_.has_gaps); }
  bool can_be_judged() const { return is_current() && bands_[*main_].count >= fewest_history_points; }

  /// `side_matter` says that most jobs can be judged.
  void describe_gaps(bool side_matter) {
    if (!is_current()) {
      add(Code::run_unmatched, !whole_.gone, text("it was last measured at {}.", history_.title_of(whole_.last)),
          whole_.gone ? "" : "Run it again, or select the other jobs with --where.");
    } else if (!can_be_judged()) {
      add(Code::too_few_points, !side_matter,
          text("it was measured at {}, and it takes {} to show that it is steady.",
               counted(static_cast<std::int64_t>(bands_[*main_].count), "point"), fewest_history_points),
          "Give one folder or log for each point in time. For two, use 'ringside compare'.");
    } else {
      describe_bands();
      describe_shortened_sweeps();
      describe_members();
    }
  }

 private:
  void add(Code code, bool doubt, const std::string& words, const char* next_step, const NamedMembers& about = {}) {
    findings_.push_back({code,
                         doubt ? Severity::warning : Severity::info,
                         text("{}: {}", describe(job_), words),
                         next_step,
                         about.places,
                         {about.hosts.begin(), about.hosts.end()}});
  }

  bool has_slowdown(std::optional<std::size_t> member = std::nullopt) const {
    return std::any_of(history_.changes.begin(), history_.changes.end(), [&](const HistoryChange& change) {
      const HostSeries* own = history_.member_of(change);
      return change.job == number_ && change.episode.state <= Episode::State::suspected && !change.gone &&
             (!member || (own != nullptr && own->name == job_.bands[*main_].members[*member].name));
    });
  }

  void describe_bands() {
    for (std::size_t band = 0; band < bands_.size(); ++band) {
      if (job_.bands[band].single) continue;
      const SeriesStory& story = history_.stories[number_][band].fleet;
      const std::string sizes = at_sizes(job_.bands[band].sizes);
      if (bands_[band].missed > 0) {
        add(Code::sizes_unmatched, !bands_[band].gone && !bands_[band].has_gaps,
            text("it has not been measured {} since {}.", sizes, history_.title_of(bands_[band].last)),
            "Run the same sweep each time.");
      } else if (bands_[band].count >= fewest_history_points && is_too_noisy(story)) {
        add(Code::unstable, band == main_,
            text("{} the times vary by {:.1f}% from point to point, which could hide a step of {:.0f}%.", sizes,
                 100 * story.noise, percent_of_log(story.least_step)),
            "Give more points, or run with more iterations on an idle fabric.");
      } else if (band == main_ && !has_slowdown()) {
        add(Code::steady, false,
            text("no slower than it has been in {}. {} the times vary by about {:.1f}%.",
                 counted(static_cast<std::int64_t>(bands_[band].count), "point"), "A" + sizes.substr(1),
                 100 * std::hypot(story.noise, usual_member_noise())),
            "");
      }
    }
  }

  /// The largest sizes are the first to show a bad link.
  void describe_shortened_sweeps() {
    if (*main_ + 1 < job_.bands.size()) return;
    NamedMembers shortened;
    for (const HostSeries& member : job_.bands[*main_].members) {
      const std::size_t now = bands_[*main_].last;
      LogTimes longer(member.times.size(), no_time);
      for (std::size_t at = 0; at < now; ++at) {
        if (member.readings[at].most_bytes > member.readings[now].most_bytes) longer[at] = 0;
      }
      const Attendance own = attendance_of(longer, member.times);
      if (has_time(member.times[now]) && own.count > 1 && !own.gone && !own.has_gaps) shortened.add(member, now);
    }
    if (shortened.names.empty()) return;
    add(Code::sizes_unmatched, true,
        text("the newest sweep stops at a smaller size than before, on {}.", some_of(shortened.names)),
        "Run the same sweep each time.", shortened);
  }

  double usual_member_noise() const {
    std::vector<double> noises;
    for (const SeriesStory& member : history_.stories[number_][*main_].members) noises.push_back(member.noise);
    return median(noises);
  }

  /// By how much an outlier has raised a member's newest time.
  double outlier_of(std::size_t member) const {
    double amount = 0;
    for (const Episode& one : history_.stories[number_][*main_].members[member].episodes)
      amount += one.state == Episode::State::outlier ? one.amount : 0;
    return amount;
  }

  /// By how much a member has been slower than the fleet at each of its newest points, however few it has.
  double lasting_lag_of(const HostSeries& member) const {
    const LogTimes& fleet = job_.bands[*main_].fleet;
    double lag = no_time;
    std::optional<std::size_t> point = fleet.size();
    for (std::size_t count = 0; count < fewest_history_points; ++count) {
      point = point_before(member.times, *point);
      if (!point) break;
      lag = std::fmin(lag, member.times[*point] - fleet[*point]);
    }
    return lag;
  }

  /// The members of the newest point that are clearly behind those with the same GPU.
  std::set<std::size_t> members_behind(std::size_t now) const {
    const SizeBand& band = job_.bands[*main_];
    std::map<std::string, std::vector<std::size_t>> by_gpu;
    for (std::size_t i = 0; i < band.members.size(); ++i) {
      if (const Run* run = band.members[i].readings[now].run) by_gpu[value_of(run->facts, Topic::gpu)].push_back(i);
    }
    std::set<std::size_t> behind;
    for (const auto& [gpu, peers] : by_gpu) {
      std::vector<double> newest;
      std::vector<double> lags;
      for (const std::size_t i : peers) {
        newest.push_back(band.members[i].times[now]);
        if (const double lag = lasting_lag_of(band.members[i]); has_time(lag)) lags.push_back(lag);
      }
      const double usual_time = quantile(newest, 0.25);
      // Large transfers inside like nodes agree within a few percent. Pairs differ by their places in the fabric.
      const bool alike = !gpu.empty() && band.range == 2 && job_.subject.nodes == 1 && lags.size() > 2;
      const double usual_lag = alike ? median(lags) : no_time;
      for (const std::size_t i : peers) {
        if (std::exp(usual_time - band.members[i].times[now] + outlier_of(i)) < 1 - least_lag_behind_peers ||
            std::exp(usual_lag - lasting_lag_of(band.members[i])) < 1 - least_lasting_lag)
          behind.insert(i);
      }
    }
    return behind;
  }

  void describe_members() {
    const SizeBand& band = job_.bands[*main_];
    if (band.members.size() < 2) return;
    const std::size_t now = bands_[*main_].last;
    std::vector<Attendance> attendances;
    std::set<std::string> followed;  // hosts with a series that is long enough, and up to date
    std::size_t present = 0;
    for (const HostSeries& member : band.members) {
      const Attendance& own = attendances.emplace_back(attendance_of(member.times, band.fleet));
      if (own.missed > 0) continue;
      ++present;
      if (own.count >= fewest_history_points) followed.insert(member.hosts.begin(), member.hosts.end());
    }
    const std::set<std::size_t> behind = members_behind(now);
    NamedMembers missing;
    NamedMembers gone;
    NamedMembers young;
    NamedMembers noisy;
    NamedMembers lagging;
    for (std::size_t i = 0; i < band.members.size(); ++i) {
      const HostSeries& member = band.members[i];
      const Attendance& own = attendances[i];
      const bool covered = !member.hosts.empty() && std::all_of(member.hosts.begin(), member.hosts.end(),
                                                                [&](auto& host) { return followed.contains(host); });
      if (own.missed > 0 && !covered) (own.gone ? gone : missing).add(member, own.last);
      if (own.missed > 0 || has_slowdown(i)) continue;
      if (own.count < fewest_history_points && !covered) young.add(member, now);
      if (own.count >= fewest_history_points && is_too_noisy(history_.stories[number_][*main_].members[i]))
        noisy.add(member, now);
      if (behind.contains(i)) lagging.add(member, now);
    }
    const bool come_and_go = std::any_of(attendances.begin(), attendances.end(),
                                         [](const Attendance& one) { return one.has_gaps || one.gone; });
    describe_missing(missing, come_and_go, young.names.size(), present);
    if (!gone.names.empty())
      add(Code::run_unmatched, false, text("no longer measured, and so not judged: {}.", some_of(gone.names)), "",
          gone);
    describe_unjudged(young, noisy, lagging, present);
  }

  /// A host that died leaves no log. That is a doubt unless hosts often stay away, or others took its place.
  void describe_missing(const NamedMembers& missing, bool come_and_go, std::size_t young, std::size_t present) {
    if (missing.names.empty()) return;
    const bool doubt = missing.names.size() > young + (come_and_go ? present : 0);
    add(Code::run_unmatched, doubt, text("the newest point has no valid run on {}.", some_of(missing.names)),
        doubt ? "Find out why, and run it there. After three points without it, a host counts as gone." : "", missing);
  }

  void describe_unjudged(const NamedMembers& young, const NamedMembers& noisy, const NamedMembers& lagging,
                         std::size_t present) {
    if (!young.names.empty()) {
      add(Code::too_few_points, 2 * young.names.size() > present,
          text("under {} points are too few to show a trend of {}.", fewest_history_points, some_of(young.names)),
          "Until there are more, 'ringside check' holds new hosts against their peers.", young);
    }
    if (!noisy.names.empty()) {
      add(Code::unstable, true, text("the times of {} vary too much to show a trend.", some_of(noisy.names)),
          "Look for a link that flaps, a GPU that throttles, or other jobs there.", noisy);
    }
    if (lagging.names.empty() || has_slowdown()) return;
    add(Code::always_slow, true,
        text("{} got no slower, but {} over {:.0f}% behind the others.", some_of(lagging.names),
             lagging.names.size() == 1 ? "is" : "are", 100 * least_lasting_lag),
        "Unless that hardware is different, run 'ringside check' on the newest point.", lagging);
  }

  const History& history_;
  std::size_t number_;
  const JobSeries& job_;
  Findings& findings_;
  Attendance whole_;
  std::vector<Attendance> bands_;
  std::optional<std::size_t> main_;  // the band of the largest sizes that is up to date, and long enough if any is
};

}  // namespace

Findings coverage_of(const History& history) {
  Findings findings;
  const LogTimes measured = measured_points(history.jobs, history.points->size());
  std::vector<JobCoverage> jobs;
  int balance = 0;
  for (std::size_t job = 0; job < history.jobs.size(); ++job) {
    if (history.jobs[job].rows_in_place) continue;
    const JobCoverage& coverage = jobs.emplace_back(history, job, measured, findings);
    if (coverage.is_current()) balance += coverage.can_be_judged() ? 1 : -1;
  }
  const bool any = std::any_of(jobs.begin(), jobs.end(), [](const JobCoverage& job) { return job.can_be_judged(); });
  for (JobCoverage& job : jobs) job.describe_gaps(any && balance >= 0);
  return findings;
}

}  // namespace ringside
