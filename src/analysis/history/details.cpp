// A band's mean dilutes a slowdown at one size, and leaves out the in-place times. So these details are followed too.
// They are many and noisy, and so count only where a slowdown is large, lasts, and hardly shows in the band.

#include "analysis/history/details.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "analysis/history/outliers.h"

namespace ringside {
namespace {

constexpr double least_of_one_size = 0.0953;  // 10%
/// Also for one size, if its slowdown is too recent to be sure of.
constexpr double least_in_place = 0.1823;  // 20%

/// Calls `visit` with the episodes and times of the fleet and of each member, and with the member's name.
template <typename Visit>
void visit_episodes(const SizeBand& band, BandStory& story, const Visit& visit) {
  visit(story.fleet.episodes, band.fleet, nullptr);
  for (std::size_t i = 0; i < band.members.size(); ++i)
    visit(story.members[i].episodes, band.members[i].times, &band.members[i].name);
}

bool has_episodes(const BandStory& story) {
  return !story.fleet.episodes.empty() ||
         std::any_of(story.members.begin(), story.members.end(), [](auto& one) { return !one.episodes.empty(); });
}

/// Whether the job's own band has under half of an episode of a detail. `name` is null for the fleet.
bool is_hidden_in(const JobSeries& job, const SizeBand& detail, const std::string* name, const Episode& one) {
  for (const SizeBand& band : job.bands) {
    if (band.single || band.range != detail.range) continue;
    const LogTimes* times = name == nullptr ? &band.fleet : nullptr;
    for (const HostSeries& member : band.members) {
      if (name != nullptr && member.name == *name) times = &member.times;
    }
    if (times != nullptr) return move_along(*times, one.shift).amount < one.amount / 2;
  }
  return true;
}

/// Leaves the slowdowns, lasting or not, that the job's bands hide.
BandStory hidden_story_of(const SizeBand& detail, const JobSeries& job, const SeriesCounts& counts, double least) {
  BandStory story = story_of(detail, counts, least);
  visit_episodes(detail, story, [&](std::vector<Episode>& episodes, const LogTimes&, const std::string* name) {
    std::erase_if(episodes, [&](const Episode& one) {
      return one.state == Episode::State::faster || !is_hidden_in(job, detail, name, one);
    });
  });
  return story;
}

void weigh_single_size(std::vector<Episode>& episodes, const LogTimes& times, const Outliers& outliers) {
  constexpr double least_chance = 0.01;
  std::vector<Episode> kept;
  for (Episode one : episodes) {
    if (one.state == Episode::State::recovered) continue;
    const double length = times_since(times, one.shift.start);
    // One fast time sets no standard.
    if (!one.shift.gradual && times_since(times, one.shift.from) - length < 2) continue;
    const bool may_last = outliers.expected_runs_of(length) > least_chance;
    if (may_last && outliers.may_reach(one.amount)) continue;
    if (length == 1 || may_last) one.state = Episode::State::suspected;
    if (one.state == Episode::State::slower || one.amount >= least_in_place) kept.push_back(one);
  }
  episodes = std::move(kept);
}

}  // namespace

void add_slower_sizes(JobSeries& job, std::vector<BandStory>& stories, const SeriesCounts& counts,
                      double least_amount) {
  std::vector<SizeBand> sizes = std::exchange(job.single_sizes, {});
  const SeriesCounts more{counts.fleets * sizes.size(), counts.members * sizes.size()};
  Outliers outliers(least_of_one_size);
  for (const SizeBand& size : sizes) {
    for (const HostSeries& member : size.members) outliers.add(member.times);
  }
  std::vector<SizeBand> slower;
  for (SizeBand& size : sizes) {
    BandStory story = hidden_story_of(size, job, more, std::max(least_amount, least_of_one_size));
    visit_episodes(size, story, [&](std::vector<Episode>& episodes, const LogTimes& times, const std::string*) {
      weigh_single_size(episodes, times, outliers);
    });
    if (!has_episodes(story)) continue;
    stories.insert(stories.begin() + std::ssize(slower), std::move(story));
    slower.push_back(std::move(size));
  }
  job.bands.insert(job.bands.begin(), slower.begin(), slower.end());
}

std::vector<BandStory> stories_in_place(const JobSeries& in_place, const JobSeries& job, const SeriesCounts& counts,
                                        double least_amount) {
  std::vector<BandStory> stories;
  for (const SizeBand& band : in_place.bands) {
    BandStory& story = stories.emplace_back(hidden_story_of(band, job, counts, std::max(least_amount, least_in_place)));
    visit_episodes(band, story, [](std::vector<Episode>& episodes, const LogTimes&, const std::string*) {
      std::erase_if(episodes, [](const Episode& one) { return one.state == Episode::State::recovered; });
    });
  }
  if (std::none_of(stories.begin(), stories.end(), has_episodes)) stories.clear();
  return stories;
}

}  // namespace ringside
