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

double squared_deviations(const std::vector<double>& values) {
  const double mean = mean_of(values);
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum;
}

/// The variance of the logarithms within two lists, taken to be the same in both.
Variance pooled_log_variance(std::vector<double> a, std::vector<double> b) {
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

double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) /
         static_cast<double>(std::max<std::size_t>(values.size(), 1));
}

Variance variance_of(const std::vector<double>& values) {
  const auto freedom = static_cast<double>(values.size() - 1);
  return {squared_deviations(values) / freedom, freedom};
}

Variance pooled(const Variance& a, const Variance& b) {
  const double freedom = a.degrees_of_freedom + b.degrees_of_freedom;
  return {freedom > 0 ? (a.value * a.degrees_of_freedom + b.value * b.degrees_of_freedom) / freedom : 0, freedom};
}

Variance typical_variance(const std::vector<Variance>& estimates) {
  // A median of variances is about as precise as the mean of half as many.
  constexpr double efficiency = 0.5;
  std::vector<double> values;
  double freedom = 0;
  for (const Variance& one : estimates) {
    if (one.degrees_of_freedom < 1) continue;
    // An estimate's median lies below the true variance by this factor, after Wilson and Hilferty.
    values.push_back(one.value / std::pow(1 - 2 / (9 * one.degrees_of_freedom), 3));
    freedom += one.degrees_of_freedom;
  }
  return values.empty() ? Variance{} : Variance{median(values), efficiency * freedom};
}

double t_bound(double degrees_of_freedom, double probability) {
  return boost::math::quantile(boost::math::students_t(degrees_of_freedom), 1 - probability);
}

Statistics statistics_of(const Samples& samples) {
  const std::vector<double> all = all_samples(samples);
  Statistics result{.samples = static_cast<int>(all.size()),
                    .processes = static_cast<int>(samples.size()),
                    .median_seconds = median(all),
                    .p95_seconds = quantile(all, 0.95),
                    .min_seconds = *std::min_element(all.begin(), all.end()),
                    .max_seconds = *std::max_element(all.begin(), all.end())};
  if (all.size() > 1 && result.max_seconds > 0)
    result.cv_percent = 100 * std::sqrt(squared_deviations(all) / result.samples) / mean_of(all);
  return result;
}

std::optional<Interval> change_interval(const Samples& base, const Samples& changed) {
  const std::vector<double> before = all_samples(base);
  const std::vector<double> after = all_samples(changed);
  // With one process a side, nothing shows how processes differ. Each then counts as a single sample of its own spread.
  const Variance spread = base.size() + changed.size() > 2
                              ? pooled_log_variance(process_medians(base), process_medians(changed))
                              : pooled_log_variance(before, after);
  const double ratio = median(after) / median(before);
  if (spread.degrees_of_freedom == 0 || !std::isfinite(spread.value) || !std::isfinite(ratio)) return std::nullopt;

  const double error =
      std::sqrt(spread.value / static_cast<double>(base.size()) + spread.value / static_cast<double>(changed.size()));
  const double reach = std::exp(error * t_bound(spread.degrees_of_freedom, 0.025));
  return Interval{100 * (ratio / reach - 1), 100 * (ratio * reach - 1)};
}

}  // namespace ringside
