#pragma once

#include <optional>
#include <vector>

namespace ringside {

/// Interpolates linearly between the sorted values, of which there must be at least one.
double quantile(std::vector<double> values, double fraction);
double median(std::vector<double> values);

struct Statistics {
  int samples = 0;
  int processes = 0;
  double median_seconds = 0;
  double p95_seconds = 0;
  double min_seconds = 0;
  double max_seconds = 0;
  std::optional<double> cv_percent;  // population standard deviation over mean; unknown for one sample
  std::optional<double> median_busbw_gbs;
};

struct Interval {
  double low = 0;
  double high = 0;
};

/// Times in seconds, one list per process. No list is empty.
using Samples = std::vector<std::vector<double>>;

Statistics statistics_of(const Samples& samples);

/// The 95% interval, in percent, of the change in the median. The process is the unit of replication.
std::optional<Interval> change_interval(const Samples& base, const Samples& changed);

/// An estimate of a variance, and how much data it rests on.
struct Variance {
  double value = 0;
  double degrees_of_freedom = 0;
};

/// Of two values or more.
Variance variance_of(const std::vector<double>& values);
double mean_of(const std::vector<double>& values);
/// The mean of two estimates, by their degrees of freedom.
Variance pooled(const Variance& a, const Variance& b);
/// The variance that most of the estimates agree on: a median, which a few wild ones don't move.
Variance typical_variance(const std::vector<Variance>& estimates);
/// The number of standard errors that noise exceeds, in one direction, with this probability.
double t_bound(double degrees_of_freedom, double probability);

}  // namespace ringside
