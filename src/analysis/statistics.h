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

}  // namespace ringside
