#pragma once

#include <cstddef>
#include <vector>

#include "analysis/history/fleet.h"

namespace ringside {

/// The times that were slow once, and back to normal at the next point. Where there are such, the newest points have
/// their share.
class Outliers {
 public:
  /// Only those of at least `least` count.
  explicit Outliers(double least) : least_(least) {}

  void add(const LogTimes& times);
  /// How many of the series would end in so many outliers by chance.
  double expected_runs_of(double length) const;
  bool may_reach(double amount) const { return amount < 2 * largest_; }

 private:
  double least_;
  double series_ = 0;
  double times_ = 0;
  double count_ = 0;
  double largest_ = 0;
};

double times_since(const LogTimes& times, std::size_t point);

/// Marks the steps at the end of a job's bands that its earlier outliers account for.
void excuse_outliers(const JobSeries& job, std::vector<BandStory>& stories);

}  // namespace ringside
