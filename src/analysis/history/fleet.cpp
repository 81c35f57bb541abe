// Tells what happened to a whole fleet from what happened to some of its members.
//
// The fleet's series is searched for steps and drifts, and so is each member's, twice: as it is, and less the fleet's.
// The second sees through nights that are slow for everybody. The first still works where half of the members moved,
// and took the median with them. A member's slowdown is its own if the least affected quarter of its peers lost under
// half as much over the same points.

#include "analysis/history/fleet.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/history/outliers.h"
#include "core/cancel.h"

namespace ringside {
namespace {

using EpisodeState = Episode::State;

/// The chance that noise alone gives a shift in any fleet's series, and likewise in any member's.
constexpr double false_alarm_chance = 0.01;
/// A few points can agree by luck. So each estimate is joined by this much belief in 1.5% from run to run.
constexpr Variance assumed_noise{0.015 * 0.015, 2};
/// The most that the peers' noise counts in a member's, as hosts are not equally quiet.
constexpr double most_borrowed_freedom = 20;
/// A single slow point counts from here on.
constexpr double plain_slowdown = 0.1;
/// A slowdown from here on stands in the way of a pass, even if few points leave the noise in doubt.
constexpr double suspicious_slowdown = 0.05;
/// So many degrees of freedom are as good as a known variance.
constexpr double ample_freedom = 1000;

bool is_lasting(const Episode& one) { return one.state <= EpisodeState::suspected; }
bool has_lasting(const std::vector<Episode>& all) { return std::any_of(all.begin(), all.end(), is_lasting); }

struct SearchedSeries {
  Trend trend;
  SeriesStory story;
};

/// `tests` is the number of series among which the chance of a false alarm is shared.
SearchedSeries search_series(const LogTimes& times, const Variance& noise, double tests, double least_amount) {
  const double count = times_since(times, 0);
  const double chance = false_alarm_chance / tests / std::max(count - 1, 1.0);
  const double sigma = std::sqrt(noise.value);
  const double bar = sigma * t_bound(noise.degrees_of_freedom, chance);
  SearchedSeries found{find_trend(times, bar), {.noise = sigma, .least_step = 2 * bar / std::sqrt(count)}};
  std::vector<Episode>& episodes = found.story.episodes = episodes_of(found.trend, least_amount);
  if (has_lasting(episodes)) return found;
  // These would count if the noise were known to be what it seems.
  const Trend bolder = find_trend(times, sigma * t_bound(ample_freedom, chance / 10));
  for (Episode one : episodes_of(bolder, std::max(least_amount, suspicious_slowdown))) {
    one.state = one.state == EpisodeState::slower ? EpisodeState::suspected : one.state;
    if (is_lasting(one)) episodes.push_back(one);
  }
  return found;
}

/// How often a point is slow once, and no more.
struct SpikeRate {
  double spikes = 0;
  double points = 0;

  void add(const Trend& trend, const LogTimes& times, double least_amount) {
    for (const Shift& spike : trend.spikes) spikes += spike.after - spike.before >= least_amount ? 1 : 0;
    points += times_since(times, 0);
  }
  /// A step at the very end may be a spike that hasn't passed yet.
  void doubt_recent_steps(std::vector<Episode>& episodes, const LogTimes& times, std::size_t series) const {
    for (Episode& one : episodes) {
      const double length = times_since(times, one.shift.start);
      const bool usual = std::pow(spikes / points, length) * static_cast<double>(series) > false_alarm_chance;
      // One slow point and an ordinary one before it can look like a step of half the size.
      const bool slight = length <= 2 && length * one.amount < plain_slowdown;
      if (one.state == EpisodeState::slower && !one.shift.gradual && (usual || slight))
        one.state = EpisodeState::suspected;
    }
  }
};

/// The lower quartile, which among four or fewer is the least.
double least_affected(std::vector<double> moves) {
  std::sort(moves.begin(), moves.end());
  return moves.empty() ? 0 : moves[(moves.size() - 1) / 4];
}

class BandJudge {
 public:
  BandJudge(const SizeBand& band, const SeriesCounts& counts, double least_amount)
      : band_(band),
        least_amount_(least_amount),
        member_tests_(2 * static_cast<double>(counts.members)),
        fleet_noise_(pooled(noise_of(band.fleet), assumed_noise)),
        fleet_(search_series(band.fleet, fleet_noise_, static_cast<double>(counts.fleets), least_amount)) {
    SpikeRate rate;
    rate.add(fleet_.trend, band.fleet, least_amount);
    rate.doubt_recent_steps(fleet_.story.episodes, band.fleet, 1);
  }

  BandStory judge() {
    BandStory story{fleet_.story, std::vector<SeriesStory>(band_.members.size())};
    if (band_.members.size() < 2) return story;
    estimate_noises();
    SpikeRate rate;
    for (std::size_t i = 0; i < band_.members.size(); ++i) {
      throw_if_cancelled();
      const SearchedSeries relative = search_series(residuals_[i], noises_[i], member_tests_, least_amount_);
      rate.add(relative.trend, residuals_[i], least_amount_);
      story.members[i] = {own_episodes(i, relative.story.episodes), relative.story.noise, relative.story.least_step};
      std::erase_if(story.members[i].episodes, [&](const Episode& one) { return ends_like_its_peers(i, one); });
    }
    for (std::size_t i = 0; i < band_.members.size(); ++i)
      rate.doubt_recent_steps(story.members[i].episodes, band_.members[i].times, band_.members.size());
    std::erase_if(story.fleet.episodes, [&](const Episode& one) { return is_of_some_members(one, story); });
    return story;
  }

 private:
  void estimate_noises() {
    constexpr std::size_t fewest_to_outvote = 5;
    std::vector<Variance> of_peers;
    for (const HostSeries& member : band_.members) {
      LogTimes& residual = residuals_.emplace_back(member.times);
      for (std::size_t point = 0; point < residual.size(); ++point) residual[point] -= band_.fleet[point];
      of_peers.push_back(noises_.emplace_back(noise_of(residual)));
      // Two or three points can't tell their noise from a shift, but most members have none.
      LogTimes known = residual;
      std::erase_if(known, [](double value) { return !has_time(value); });
      if (known.size() > 1 && known.size() < 4 && band_.members.size() >= fewest_to_outvote)
        of_peers.back() = variance_of(known);
    }
    Variance usual = pooled(typical_variance(of_peers), assumed_noise);
    usual.degrees_of_freedom = std::min(usual.degrees_of_freedom, most_borrowed_freedom);
    for (Variance& noise : noises_) noise = pooled(noise, usual);
  }

  /// The member's and the fleet's together, with Satterthwaite's degrees of freedom.
  Variance whole_noise(std::size_t member) const {
    const auto part = [](const Variance& one) { return one.value * one.value / one.degrees_of_freedom; };
    const double sum = noises_[member].value + fleet_noise_.value;
    return {sum, sum * sum / (part(noises_[member]) + part(fleet_noise_))};
  }

  /// How far the least affected quarter of the members moved in a shift's direction.
  double move_of_peers(const Shift& shift) {
    const double sign = shift.after > shift.before ? 1 : -1;
    const auto [entry, fresh] = peer_moves_.try_emplace({shift.from, shift.start, shift.end, shift.until, sign});
    if (!fresh) return entry->second;
    std::vector<double> moves;
    for (const HostSeries& member : band_.members) {
      if (const MoveAlong move = move_along(member.times, shift); move.weight > 0) moves.push_back(sign * move.amount);
    }
    return entry->second = least_affected(moves);
  }

  bool stands_out(std::size_t member, const Shift& shift) {
    // Beyond chance for any of thousands of members, with the peers' noise counted as much as the member's.
    constexpr double least_errors = 4;
    const MoveAlong move = move_along(band_.members[member].times, shift);
    if (move.weight == 0) return false;
    const double own = shift.after > shift.before ? move.amount : -move.amount;
    const double peers = move_of_peers(shift);
    const double error = std::sqrt(2 * noises_[member].value / move.weight);
    return own >= std::max(2 * peers, least_amount_) && own - peers >= std::max(least_amount_, least_errors * error);
  }

  bool comes_with_fleets(const Shift& shift) const {
    return std::any_of(fleet_.story.episodes.begin(), fleet_.story.episodes.end(), [&](const Episode& one) {
      const bool together = std::max(one.shift.start, shift.start) <= std::min(one.shift.start, shift.start) + 1;
      return is_lasting(one) && (together || (one.shift.gradual && shift.gradual));
    });
  }

  /// Whether an episode of a member's series less the fleet's comes from the fleet's side.
  bool is_fleets_doing(std::size_t member, const Episode& one) {
    const bool faster = one.state == EpisodeState::faster;
    const double sign = faster ? -1 : 1;
    // A member that stayed behind while the fleet got faster is no slower than it was, and the reverse.
    if (sign * (one.amount + fleet_.trend.change_over(one.shift.start, one.shift.end)) < least_amount_) return true;
    // Of two or three members, one that gets faster moves the median, which makes the others look slower.
    if (sign * move_along(band_.members[member].times, one.shift).amount < least_amount_ / (faster ? 1 : 2))
      return true;
    // In a rolling upgrade the first hosts don't recover: the others follow them.
    if (one.recovered_at && fleet_.trend.change_over(one.shift.end + 1, *one.recovered_at) > one.amount / 3)
      return true;
    return comes_with_fleets(one.shift) && !stands_out(member, one.shift);
  }

  /// In a rolling upgrade each host steps at its own time, and yet all end up alike. So where the fleet got slower too,
  /// a member's slowdown must have left it behind its peers, from before all of that to after it.
  bool ends_like_its_peers(std::size_t member, const Episode& own) const {
    if (!is_lasting(own) || !has_lasting(fleet_.story.episodes)) return false;
    Shift whole = own.shift;
    for (const Episode& one : fleet_.story.episodes) {
      if (!is_lasting(one)) continue;
      whole = {false, std::min(whole.from, one.shift.from), std::min(whole.start, one.shift.start),
               std::max(whole.end, one.shift.end), std::max(whole.until, one.shift.until)};
    }
    // The first hosts move before the median does, and the last ones after it.
    whole.start -= (whole.start - whole.from) / 2;
    whole.end += (whole.until - whole.end) / 2;
    std::vector<double> moves;
    std::optional<double> own_move;
    for (std::size_t i = 0; i < band_.members.size(); ++i) {
      LogTimes times = band_.members[i].times;
      for (std::size_t point = whole.start; point < whole.end; ++point) times[point] = no_time;
      const MoveAlong move = move_along(times, whole);
      if (move.weight == 0) continue;
      moves.push_back(move.amount);
      if (i == member) own_move = move.amount;
    }
    return own_move && *own_move - least_affected(moves) < std::max(own.amount / 2, least_amount_);
  }

  std::vector<Episode> own_episodes(std::size_t member, std::vector<Episode> relative) {
    const LogTimes& times = band_.members[member].times;
    std::vector<Episode> plain = search_series(times, whole_noise(member), member_tests_, least_amount_).story.episodes;
    std::erase_if(plain, [&](const Episode& one) { return !stands_out(member, one.shift); });
    std::erase_if(relative, [&](const Episode& one) { return is_fleets_doing(member, one); });
    // Against a fleet that moved little, the relative series dates a shift best. Otherwise it may show only a part.
    const auto worst = [](const std::vector<Episode>& all) {
      std::tuple<bool, bool, double> most{false, false, 0};
      for (const Episode& one : all)
        most = std::max(most, std::tuple(one.state == EpisodeState::slower, is_lasting(one), std::abs(one.amount)));
      return most;
    };
    auto of_relative = worst(relative);
    std::get<double>(of_relative) *= 1.25;
    std::vector<Episode> own = worst(plain) > of_relative ? std::move(plain) : std::move(relative);
    if (has_lasting(own)) return own;
    for (Episode one : fleet_.story.episodes) {
      if (!is_lasting(one) || !stands_out(member, one.shift)) continue;
      // One that has since recovered is not slow now.
      const auto is_over = [&](const Episode& other) { return other.recovered_at > one.shift.start; };
      one.amount = move_along(times, one.shift).amount;
      if (std::none_of(own.begin(), own.end(), is_over)) own.push_back(one);
    }
    return own;
  }

  /// Whether an episode of the median is only that of so many members that they moved it.
  bool is_of_some_members(const Episode& episode, const BandStory& story) {
    if (move_of_peers(episode.shift) >= least_amount_) return false;
    std::size_t present = 0;
    std::size_t moved = 0;
    for (std::size_t i = 0; i < band_.members.size(); ++i) {
      const std::vector<Episode>& own = story.members[i].episodes;
      const auto is_alike = [&](const Episode& one) { return one.state == episode.state; };
      present += move_along(band_.members[i].times, episode.shift).weight > 0 ? 1 : 0;
      moved += std::any_of(own.begin(), own.end(), is_alike) && stands_out(i, episode.shift) ? 1 : 0;
    }
    return moved > 0 && 3 * moved >= present;
  }

  const SizeBand& band_;
  double least_amount_;
  double member_tests_;
  Variance fleet_noise_;
  SearchedSeries fleet_;
  std::vector<LogTimes> residuals_;  // each member's times less the fleet's
  std::vector<Variance> noises_;     // of those
  std::map<std::tuple<std::size_t, std::size_t, std::size_t, std::size_t, double>, double> peer_moves_;
};

}  // namespace

BandStory story_of(const SizeBand& band, const SeriesCounts& counts, double least_amount) {
  return BandJudge(band, counts, least_amount).judge();
}

}  // namespace ringside
