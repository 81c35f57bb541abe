// A series is first cut into level stretches, so that the squared error plus a penalty for each cut is least ("optimal
// partitioning"). A stretch of one point that lies above or below both neighbours is a spike, and is taken out. What
// remains is a staircase. Each flight of stairs in one direction is then fitted once more as a ramp between two levels,
// and is a drift if the ramp explains it better than the steps do.

#include "analysis/history/trend.h"

#include <algorithm>
#include <span>

namespace ringside {
namespace {

/// Two points on the way could as well be a step and its noise.
constexpr std::size_t shortest_ramp = 3;

/// The values that a series has, with sums that give any stretch's mean and error at once.
class KnownValues {
 public:
  explicit KnownValues(const LogTimes& times) {
    for (std::size_t point = 0; point < times.size(); ++point) {
      if (!has_time(times[point])) continue;
      points.push_back(point);
      values.push_back(times[point]);
      sums_.push_back(sums_.back() + times[point]);
      squares_.push_back(squares_.back() + times[point] * times[point]);
    }
  }

  std::size_t size() const { return values.size(); }
  // These take the positions from `begin` up to, but without, `end`.
  double sum(std::size_t begin, std::size_t end) const { return sums_[end] - sums_[begin]; }
  double mean(std::size_t begin, std::size_t end) const { return sum(begin, end) / static_cast<double>(end - begin); }
  double error(std::size_t begin, std::size_t end) const {
    return std::max(0.0, squares_[end] - squares_[begin] - sum(begin, end) * mean(begin, end));
  }

  std::vector<std::size_t> points;
  std::vector<double> values;

 private:
  std::vector<double> sums_{0};
  std::vector<double> squares_{0};
};

/// The positions at which stretches begin, and then the size.
std::vector<std::size_t> best_cuts(const KnownValues& known, double penalty) {
  const std::size_t size = known.size();
  if (known.error(0, size) <= penalty) return {0, size};
  std::vector<double> cost(size + 1, std::numeric_limits<double>::infinity());
  std::vector<std::size_t> last_begin(size + 1);
  cost[0] = 0;
  for (std::size_t end = 1; end <= size; ++end) {
    for (std::size_t begin = 0; begin < end; ++begin) {
      const double total = cost[begin] + known.error(begin, end) + penalty;
      if (total >= cost[end]) continue;
      cost[end] = total;
      last_begin[end] = begin;
    }
  }
  std::vector<std::size_t> cuts{size};
  while (cuts.back() > 0) cuts.push_back(last_begin[cuts.back()]);
  std::reverse(cuts.begin(), cuts.end());
  return cuts;
}

double error_of_cuts(const KnownValues& known, std::span<const std::size_t> cuts) {
  double error = 0;
  for (std::size_t i = 1; i < cuts.size(); ++i) error += known.error(cuts[i - 1], cuts[i]);
  return error;
}

struct RampFit {
  double cost = std::numeric_limits<double>::infinity();  // the squared error, and any penalty
  Shift shift;
};

/// The best ramp within a stretch. `end_penalty` is for one that levels off; without one, all go on to the end.
RampFit best_ramp(const KnownValues& known, std::size_t begin, std::size_t end, std::optional<double> end_penalty) {
  const auto count = static_cast<double>(end - begin);
  const double mean = known.mean(begin, end);
  const double flat_error = known.error(begin, end);
  RampFit best;
  for (std::size_t start = begin + 1; start + shortest_ramp <= end; ++start) {
    double weighted = 0;  // the values on the ramp, each times its number
    for (std::size_t top = start; top < end; ++top) {
      const auto length = static_cast<double>(top - start + 1);
      weighted += length * known.values[top];
      const auto rest = static_cast<double>(end - top - 1);
      if (length < shortest_ramp || (rest > 0 && !end_penalty)) continue;
      // Least squares on the share x, which rises from 1 / length to 1 and stays there.
      const double x = (length + 1) / 2 + rest;
      const double xx = (length + 1) * (2 * length + 1) / (6 * length) + rest - x * x / count;
      const double xy = weighted / length + known.sum(top + 1, end) - x * mean;
      const double cost = std::max(0.0, flat_error - xy * xy / xx) + (rest > 0 ? *end_penalty : 0);
      if (cost >= best.cost) continue;
      const double before = mean - xy / xx * x / count;
      best = {cost,
              {true, known.points[begin], known.points[start], known.points[top], known.points[end - 1], before,
               before + xy / xx}};
    }
  }
  return best;
}

Shift step_at_cut(const KnownValues& known, std::span<const std::size_t> cuts, std::size_t i) {
  return {false,
          known.points[cuts[i - 1]],
          known.points[cuts[i]],
          known.points[cuts[i]],
          known.points[cuts[i + 1] - 1],
          known.mean(cuts[i - 1], cuts[i]),
          known.mean(cuts[i], cuts[i + 1])};
}

/// `cuts` are those of a flight of stairs in one direction, or of one level stretch.
void add_flight(const KnownValues& known, std::span<const std::size_t> cuts, double penalty, Trend& trend) {
  // What a ramp must gain over a step, and again for levelling off, as a part of what a new shift must.
  constexpr double ramp_share = 0.06;
  const double stairs_cost = error_of_cuts(known, cuts) + penalty * static_cast<double>(cuts.size() - 2);
  const bool may_gain = stairs_cost > penalty;
  const RampFit ramp = may_gain ? best_ramp(known, cuts.front(), cuts.back(), ramp_share * penalty) : RampFit{};
  if (ramp.cost + penalty * (cuts.size() > 2 ? 1 + ramp_share : 1) < stairs_cost) {
    trend.shifts.push_back(ramp.shift);
    return;
  }
  for (std::size_t i = 1; i + 1 < cuts.size(); ++i) {
    Shift step = step_at_cut(known, cuts, i);
    // One point may catch a step half done, as in a rolling upgrade.
    if (cuts.size() == 4 && cuts[2] == cuts[1] + 1) {
      const Shift rest = step_at_cut(known, cuts, ++i);
      step = {false, step.from, step.start, rest.end, rest.until, step.before, rest.after};
    }
    trend.shifts.push_back(step);
  }
}

/// Takes them out of `times`.
std::vector<Shift> take_spikes(LogTimes& times, double penalty) {
  constexpr double least_return = 0.2;
  const KnownValues known(times);
  const std::vector<std::size_t> cuts = best_cuts(known, penalty);
  std::vector<Shift> spikes;
  for (std::size_t i = 1; i + 2 < cuts.size(); ++i) {
    const Shift step = step_at_cut(known, cuts, i);
    const double next = known.mean(cuts[i + 1], cuts[i + 2]);
    if (cuts[i + 1] > cuts[i] + 1 || (step.after > step.before) != (step.after > next)) continue;
    // The first point of a step may overshoot a little.
    if (std::abs(step.after - next) < least_return * std::abs(step.after - step.before)) continue;
    // The ordinary point between two spikes is none.
    if (!spikes.empty() && spikes.back().start == step.from) continue;
    spikes.push_back(step);
    times[step.start] = no_time;
  }
  return spikes;
}

/// The level from which a slowdown is counted. A short spell of unusual speed sets no standard.
double level_before(const std::vector<Shift>& shifts, std::size_t i) {
  constexpr std::size_t shortest_standard = 3;
  const auto length = [](const Shift& shift) { return shift.start - shift.from; };
  if (length(shifts[i]) >= shortest_standard) return shifts[i].before;
  std::optional<double> best;
  for (std::size_t earlier = 0; earlier < i; ++earlier) {
    if (length(shifts[earlier]) > length(shifts[i]) && (!best || shifts[earlier].before < *best))
      best = shifts[earlier].before;
  }
  return std::max(shifts[i].before, best.value_or(shifts[i].before));
}

Episode episode_of_slowdown(const std::vector<Shift>& shifts, std::size_t i, double least_amount) {
  const double base = level_before(shifts, i);
  const double whole = shifts[i].after - base;
  Episode episode{.shift = shifts[i], .amount = whole};
  for (std::size_t later = i + 1; later < shifts.size(); ++later) {
    const double left = shifts[later].after - base;
    if (left < std::min(least_amount, whole / 2))
      return {Episode::State::recovered, shifts[i], whole, shifts[later].end};
    episode.amount = std::min(episode.amount, left);
  }
  return episode;
}

/// Slowdowns that are each too small to count may add up.
void join_small_slowdowns(std::vector<Episode>& episodes, double least_amount) {
  std::optional<Episode> whole;
  for (const Episode& one : episodes) {
    if (one.state != Episode::State::slower || one.amount <= 0 || one.amount >= least_amount) continue;
    if (!whole) {
      whole = one;
      continue;
    }
    whole->shift = {true,           whole->shift.from, whole->shift.start,
                    one.shift.end,  one.shift.until,   whole->shift.before,
                    one.shift.after};
    whole->amount += one.amount;
  }
  if (whole) episodes.push_back(*whole);
}

}  // namespace

double Shift::share_at(std::size_t point) const {
  if (point < start) return 0;
  return std::min(1.0, static_cast<double>(point - start + 1) / static_cast<double>(end - start + 1));
}

double Trend::change_over(std::size_t first, std::size_t last) const {
  double change = 0;
  for (const Shift& shift : shifts)
    change += (shift.after - shift.before) * (shift.share_at(last) - (first > 0 ? shift.share_at(first - 1) : 0));
  return change;
}

Variance noise_of(const LogTimes& times) {
  const KnownValues known(times);
  const std::size_t size = known.size();
  if (size < 4) return {};
  // The one step or drift that fits best uses up two levels and a start.
  double error = best_ramp(known, 0, size, std::nullopt).cost;
  for (std::size_t cut = 1; cut < size; ++cut) error = std::min(error, known.error(0, cut) + known.error(cut, size));
  const auto freedom = static_cast<double>(size - 3);
  const Variance beside_one{error / freedom, freedom};

  // Several large shifts would pass for noise there. The differences of neighbours hardly see them, and so find them.
  constexpr double median_difference_in_sigmas = 0.954;
  constexpr double plain_sigmas = 4.5;
  constexpr double least_sigma = 0.005;
  std::vector<double> differences;
  for (std::size_t i = 1; i < size; ++i) differences.push_back(std::abs(known.values[i] - known.values[i - 1]));
  const double sigma = std::max(median(differences) / median_difference_in_sigmas, least_sigma);
  const std::vector<std::size_t> cuts = best_cuts(known, std::pow(plain_sigmas * sigma, 2));
  const double left = static_cast<double>(size) - 1 - 1.5 * static_cast<double>(cuts.size() - 2);
  if (cuts.size() < 4 || left < 1) return beside_one;
  const Variance beside_many{error_of_cuts(known, cuts) / left, left};
  return beside_many.value < beside_one.value / 3 ? beside_many : beside_one;
}

Trend find_trend(const LogTimes& times, double bar) {
  if (std::count_if(times.begin(), times.end(), has_time) < 2) return {};
  const double penalty = bar * bar;
  LogTimes smooth = times;
  Trend trend{.spikes = take_spikes(smooth, penalty)};
  const KnownValues known(smooth);
  const std::vector<std::size_t> cuts = best_cuts(known, penalty);
  const auto rises = [&](std::size_t i) { return known.mean(cuts[i], cuts[i + 1]) > known.mean(cuts[i - 1], cuts[i]); };
  // Each flight begins on the stretch on which the one before it ended.
  for (std::size_t first = 0;;) {
    std::size_t last = std::min(first + 2, cuts.size() - 1);
    while (last + 1 < cuts.size() && rises(last) == rises(first + 1)) ++last;
    add_flight(known, std::span(cuts).subspan(first, last - first + 1), penalty, trend);
    if (last + 1 == cuts.size()) return trend;
    first = last - 1;
  }
}

MoveAlong move_along(const LogTimes& times, const Shift& shift) {
  std::vector<double> shares;
  std::vector<double> values;
  for (std::size_t point = shift.from; point <= shift.until; ++point) {
    if (!has_time(times[point])) continue;
    shares.push_back(shift.share_at(point));
    values.push_back(times[point]);
  }
  if (shares.empty() || shares.front() == shares.back()) return {};
  const double mean = mean_of(shares);
  MoveAlong move;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    move.amount += (shares[i] - mean) * values[i];
    move.weight += (shares[i] - mean) * (shares[i] - mean);
  }
  move.amount /= move.weight;
  return move;
}

std::vector<Episode> episodes_of(const Trend& trend, double least_amount) {
  const std::vector<Shift>& shifts = trend.shifts;
  std::vector<Episode> episodes;
  double best = shifts.empty() ? 0 : shifts.front().before;
  for (std::size_t i = 0; i < shifts.size(); ++i) {
    if (shifts[i].after > shifts[i].before) {
      episodes.push_back(episode_of_slowdown(shifts, i, least_amount));
    } else if (shifts[i].after < best) {
      episodes.push_back({Episode::State::faster, shifts[i], shifts[i].after - best});
      best = shifts[i].after;
    }
  }
  join_small_slowdowns(episodes, least_amount);
  for (const Shift& spike : trend.spikes)
    episodes.push_back({Episode::State::recovered, spike, spike.after - spike.before, spike.start + 1});
  std::erase_if(episodes, [&](const Episode& one) {
    return (one.state == Episode::State::faster ? -one.amount : one.amount) < least_amount;
  });
  std::stable_sort(episodes.begin(), episodes.end(), [](auto& a, auto& b) { return a.shift.start < b.shift.start; });
  return episodes;
}

}  // namespace ringside
