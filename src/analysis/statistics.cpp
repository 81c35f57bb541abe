#include "analysis/statistics.h"

// With long doubles, Boost.Math throws at start-up under Valgrind.
#define BOOST_MATH_PROMOTE_DOUBLE_POLICY false
#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ringside {
namespace {

std::vector<double> all_samples(const Samples& samples) {
  std::vector<double> all;
  for (const std::vector<double>& process : samples) all.insert(all.end(), process.begin(), process.end());
  return all;
}

std::vector<double> process_medians(const Samples& samples) {
  std::vector<double> medians;
  medians.reserve(samples.size());
  for (const std::vector<double>& process : samples) medians.push_back(median(process));
  return medians;
}

double sample_mean(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double squared_deviations(const std::vector<double>& values) {
  const double mean = sample_mean(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

/// The variance of the logarithms within two lists, taken to be the same in both.
struct PooledVariance {
  double variance = 0;
  double degrees_of_freedom = 0;
};

PooledVariance pooled_log_variance(std::vector<double> a, std::vector<double> b) {
  for (double& value : a) value = std::log(value);
  for (double& value : b) value = std::log(value);
  const auto freedom = static_cast<double>(a.size() + b.size() - 2);
  return {freedom > 0 ? (squared_deviations(a) + squared_deviations(b)) / freedom : 0, freedom};
}

}  // namespace

double quantile(std::vector<double> values, double fraction) {
  std::sort(values.begin(), values.end());
  const double position = fraction * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  if (below + 1 >= values.size()) return values.at(below);
  return std::lerp(values[below], values[below + 1], position - static_cast<double>(below));
}

double median(std::vector<double> values) { return quantile(std::move(values), 0.5); }

Statistics statistics_of(const Samples& samples) {
  const std::vector<double> all = all_samples(samples);
  Statistics result{.samples = static_cast<int>(all.size()),
                    .processes = static_cast<int>(samples.size()),
                    .median_seconds = median(all),
                    .p95_seconds = quantile(all, 0.95),
                    .min_seconds = *std::min_element(all.begin(), all.end()),
                    .max_seconds = *std::max_element(all.begin(), all.end())};
  if (all.size() > 1 && result.max_seconds > 0)
    result.cv_percent = 100 * std::sqrt(squared_deviations(all) / result.samples) / sample_mean(all);
  return result;
}

std::optional<Interval> change_interval(const Samples& base, const Samples& changed) {
  const std::vector<double> before = all_samples(base);
  const std::vector<double> after = all_samples(changed);
  // With one process a side, nothing shows how processes differ. Each then counts as a single sample of its own spread.
  const PooledVariance spread = base.size() + changed.size() > 2
                                    ? pooled_log_variance(process_medians(base), process_medians(changed))
                                    : pooled_log_variance(before, after);
  const double ratio = median(after) / median(before);
  if (spread.degrees_of_freedom == 0 || !std::isfinite(spread.variance) || !std::isfinite(ratio)) return std::nullopt;

  const double error = std::sqrt(spread.variance / static_cast<double>(base.size()) +
                                 spread.variance / static_cast<double>(changed.size()));
  const double reach =
      std::exp(error * boost::math::quantile(boost::math::students_t(spread.degrees_of_freedom), 0.975));
  return Interval{100 * (ratio / reach - 1), 100 * (ratio * reach - 1)};
}

}  // namespace ringside
