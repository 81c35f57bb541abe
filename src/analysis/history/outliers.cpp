// Real noise has a long tail: now and then one row of one run is far slower. In a large fleet the newest point always
// has such a row, and nothing in that row tells it from a fault that has just begun. So a member's slow times at the
// end are counted, over points and bands, and held against how often its peers had outliers as large. If chance gives
// that many often, it is a side matter until further points bear it out; if now and then, it is suspected.

#include "analysis/history/outliers.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <utility>

namespace ringside {
namespace {

/// An outlier is like a step from this share of its size on.
constexpr double like_share_of_step = 0.7;
/// Less is no outlier, but the ordinary scatter.
constexpr double least_outlier_sigmas = 4;
// How many series must end so by chance, for several slow times to be a side matter, and to be in doubt.
constexpr double ordinary_chance = 0.05;
constexpr double doubtful_chance = 0.001;

/// A member's, or that of a job without several.
struct SeriesOfBand {
  const std::string* name = nullptr;
  LogTimes times;  // without what the fleet shares
  SeriesStory* story = nullptr;
};

std::vector<SeriesOfBand> series_of_bands(const JobSeries& job, std::vector<BandStory>& stories) {
  std::vector<SeriesOfBand> all;
  for (std::size_t number = 0; number < job.bands.size(); ++number) {
    const SizeBand& band = job.bands[number];
    for (std::size_t i = 0; i < band.members.size(); ++i) {
      LogTimes times = band.members[i].times;
      for (std::size_t point = 0; point < times.size() && band.members.size() > 2; ++point)
        times[point] -= band.fleet[point];
      all.push_back({&band.members[i].name, std::move(times),
                     band.members.size() > 1 ? &stories[number].members[i] : &stories[number].fleet});
    }
  }
  return all;
}

/// What lasts to the newest point in one member's bands.
struct RecentSlowdown {
  std::vector<Episode*> episodes;
  double times = 0;
  double amount = 0;
  double noise = 0;
  bool gradual = false;
};

}  // namespace

void Outliers::add(const LogTimes& times) {
  series_ += 1;
  LogTimes known = times;
  std::erase_if(known, [](double time) { return !has_time(time); });
  for (std::size_t at = 0; at + 1 < known.size(); ++at) {
    const double excess = known[at] - std::max(known[at > 0 ? at - 1 : 1], known[at + 1]);
    times_ += 1;
    if (excess < least_) continue;
    count_ += 1;
    largest_ = std::max(largest_, excess);
  }
}

double Outliers::expected_runs_of(double length) const {
  return count_ > 0 ? std::pow(count_ / times_, length) * series_ : 0;
}

double times_since(const LogTimes& times, std::size_t point) {
  return static_cast<double>(std::count_if(times.begin() + static_cast<std::ptrdiff_t>(point), times.end(), has_time));
}

void excuse_outliers(const JobSeries& job, std::vector<BandStory>& stories) {
  constexpr double most_times = 4;
  const std::vector<SeriesOfBand> all = series_of_bands(job, stories);
  std::map<std::string, RecentSlowdown> by_member;
  for (const SeriesOfBand& series : all) {
    RecentSlowdown& own = by_member[*series.name];
    for (Episode& one : series.story->episodes) {
      if (one.state > Episode::State::suspected) continue;
      own.episodes.push_back(&one);
      own.times += times_since(series.times, one.shift.start);
      own.amount = std::max(own.amount, one.amount);
      own.noise = std::max(own.noise, series.story->noise);
      own.gradual = own.gradual || one.shift.gradual;
    }
  }
  for (const auto& [name, own] : by_member) {
    if (own.episodes.empty() || own.gradual || own.times > most_times) continue;
    Outliers outliers(std::max(like_share_of_step * own.amount, least_outlier_sigmas * own.noise));
    // A host that is often slow is no excuse for itself.
    for (const SeriesOfBand& series : all) {
      if (*series.name != name || by_member.size() == 1) outliers.add(series.times);
    }
    const double chance = outliers.expected_runs_of(own.times);
    if (chance < doubtful_chance) continue;
    for (Episode* one : own.episodes)
      one->state = own.times == 1 || chance > ordinary_chance ? Episode::State::outlier : Episode::State::suspected;
  }
}

}  // namespace ringside
