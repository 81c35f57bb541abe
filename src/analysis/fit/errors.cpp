#include "analysis/fit/errors.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/fit/least_squares.h"
#include "analysis/statistics.h"

namespace ringside {
namespace {

double bus_bytes_of(const FittedPoint& point) {
  return static_cast<double>(point.total_bytes) * bus_factor(point.collective, point.ranks);
}

/// The logarithms of the latency and of the time per byte.
Numbers fit_one_line(const std::vector<const FittedPoint*>& points) {
  double latency = points.front()->measured_seconds;
  double per_byte = 1;
  for (const FittedPoint* point : points) {
    latency = std::min(latency, point->measured_seconds);
    per_byte = std::min(per_byte, point->measured_seconds / std::max(1.0, bus_bytes_of(*point)));
  }
  constexpr double reach = 12;
  LeastSquares line{.start = {std::log(latency), std::log(per_byte)}};
  line.min = {line.start[0] - reach, line.start[1] - reach};
  line.max = {line.start[0] + reach, line.start[1] + reach};
  line.residuals = [&](const Numbers& at) {
    Numbers residuals;
    for (const FittedPoint* point : points) {
      residuals.push_back(
          std::log((std::exp(at[0]) + std::exp(at[1]) * bus_bytes_of(*point)) / point->measured_seconds));
    }
    return residuals;
  };
  line.sensitivities = [&](const Numbers& at) {
    Sensitivities columns(2);
    for (const FittedPoint* point : points) {
      columns[0].push_back(1 / (1 + std::exp(at[1] - at[0]) * bus_bytes_of(*point)));
      columns[1].push_back(1 - columns[0].back());
    }
    return columns;
  };
  return minimise(line, line.start, 100).unknowns;
}

}  // namespace

void fit_baseline_lines(std::vector<FittedPoint>& points) {
  std::map<Collective, std::vector<const FittedPoint*>> seen;
  std::vector<const FittedPoint*> all;
  for (const FittedPoint& point : points) {
    if (point.left_out) continue;
    seen[point.collective].push_back(&point);
    all.push_back(&point);
  }
  std::map<Collective, Numbers> lines;
  for (FittedPoint& point : points) {
    Numbers& line = lines[point.collective];
    if (line.empty()) line = fit_one_line(seen.contains(point.collective) ? seen[point.collective] : all);
    point.line_seconds = std::exp(line[0]) + std::exp(line[1]) * bus_bytes_of(point);
  }
}

std::optional<FitErrors> fit_errors(const Fit& fit, bool left_out, double FittedPoint::* predicted) {
  Numbers errors;
  for (const FittedPoint& point : fit.points) {
    if (point.left_out == left_out) errors.push_back(std::abs(point.*predicted / point.measured_seconds - 1));
  }
  if (errors.empty()) return std::nullopt;
  return FitErrors{static_cast<int>(errors.size()), median(errors), quantile(errors, 0.9), quantile(errors, 1)};
}

}  // namespace ringside
