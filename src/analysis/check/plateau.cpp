#include "analysis/check/plateau.h"

#include <algorithm>
#include <map>

#include "analysis/statistics.h"

namespace ringside {

std::vector<Row> curve_of(const Run& run) {
  std::map<std::uint64_t, std::vector<const Row*>> samples;
  for (const Row& row : run.rows) {
    // Benchmarks skip the work for a size of zero.
    if (row.seconds > 0 && (row.total_bytes > 0 || run.collective == Collective::barrier))
      samples[row.total_bytes].push_back(&row);
  }
  std::vector<Row> curve;
  for (auto& [bytes, rows] : samples) {
    std::stable_sort(rows.begin(), rows.end(), [](const Row* a, const Row* b) { return a->seconds < b->seconds; });
    curve.push_back(*rows[(rows.size() - 1) / 2]);
  }
  return curve;
}

std::optional<double> plateau_of(const std::vector<Row>& curve) {
  std::vector<double> top;
  std::vector<double> wide;
  for (const Row& row : curve) {
    if (!row.busbw_gbs || !(*row.busbw_gbs > 0)) continue;
    // Sizes are rounded to whole elements per rank, so neither bound is a power of two.
    const double part = static_cast<double>(row.total_bytes) / static_cast<double>(curve.back().total_bytes);
    if (part > 0.51) top.push_back(*row.busbw_gbs);
    if (part > 0.24) wide.push_back(*row.busbw_gbs);
  }
  if (top.empty()) return std::nullopt;
  // The wider window keeps one bad sample at the largest size from deciding, unless in-place repeats it.
  const bool confirmed = top.size() >= 3 || curve.back().in_place_seconds > 0.8 * curve.back().seconds;
  return confirmed || wide.size() < 3 ? median(top) : std::max(median(top), median(wide));
}

std::optional<double> peak_of(const std::vector<Row>& curve) {
  std::optional<double> peak;
  for (const Row& row : curve) peak = std::max(peak, row.busbw_gbs);
  return peak;
}

}  // namespace ringside
