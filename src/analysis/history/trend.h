#pragma once

// The steps and drifts of one series of times. All levels and amounts are logarithms of times, so 0.03 is 3% slower.

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "analysis/statistics.h"

namespace ringside {

/// One value for each point in time.
using LogTimes = std::vector<double>;
constexpr double no_time = std::numeric_limits<double>::quiet_NaN();
inline bool has_time(double value) { return !std::isnan(value); }

/// A move from one level to another. The indexes are those of points.
struct Shift {
  bool gradual = false;   // a drift, and not a step
  std::size_t from = 0;   // where the old level began
  std::size_t start = 0;  // the first point that left it
  std::size_t end = 0;    // the first point on the new level
  std::size_t until = 0;  // the last one
  double before = 0;
  double after = 0;

  /// How much of the move is done at a point, from 0 to 1.
  double share_at(std::size_t point) const;
};

struct Trend {
  std::vector<Shift> shifts;
  std::vector<Shift> spikes;  // single points that lie off the level around them

  /// Of the shifts together, from the point before `first` up to `last`.
  double change_over(std::size_t first, std::size_t last) const;
};

/// The scatter of a series around its steps and drifts. Under four values leave it no degree of freedom.
Variance noise_of(const LogTimes& times);
/// A shift counts if it explains more squared error than the square of `bar`, which is so many times the noise.
Trend find_trend(const LogTimes& times, double bar);

/// By how much a series moved along with a shift, by least squares.
struct MoveAlong {
  double amount = 0;
  double weight = 0;  // the amount's variance is that of the noise divided by this; 0 if it is unknown
};

MoveAlong move_along(const LogTimes& times, const Shift& shift);

/// What came of a shift.
struct Episode {
  /// An `outlier` is at the newest points, and is like those that came and went at earlier ones.
  enum class State : std::uint8_t { slower, suspected, recovered, faster, outlier };
  State state = State::slower;
  Shift shift;
  double amount = 0;  // of a slowdown that lasts, what is left of it
  std::optional<std::size_t> recovered_at;
};

/// Those of at least `least_amount`, in the order of time. None is `suspected`.
std::vector<Episode> episodes_of(const Trend& trend, double least_amount);

}  // namespace ringside
