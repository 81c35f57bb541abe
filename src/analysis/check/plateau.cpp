#include "analysis/check/plateau.h"

#include <algorithm>
#include <map>

#include "analysis/fit/cases.h"
#include "analysis/statistics.h"

namespace ringside {

namespace {

/// Benchmarks skip the work for a size of zero.
bool is_timed(const Run& run, const Row& row) {
  return row.seconds > 0 && (row.total_bytes > 0 || run.collective == Collective::barrier);
}

}  // namespace

std::vector<Variety> varieties_of(const Run& run) {
  std::vector<Variety> varieties;
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> numbers;
  for (const Row& row : run.rows) {
    if (!is_timed(run, row)) continue;
    const auto [entry, fresh] = numbers.try_emplace({row.type, row.op}, varieties.size());
    if (fresh) varieties.push_back({row.type + (row.op.empty() || row.op == "none" ? "" : " " + row.op)});
    varieties[entry->second].rows.push_back(&row);
  }
  for (Variety& variety : varieties) variety.curve = curve_of(variety.rows);
  return varieties;
}

std::vector<Row> curve_of(const Run& run) {
  std::vector<const Row*> rows;
  for (const Row& row : run.rows) {
    if (is_timed(run, row)) rows.push_back(&row);
  }
  std::vector<Row> curve = curve_of(rows);
  for (Row& row : curve) {
    const double seconds = seconds_to_predict(run, row);
    if (row.algbw_gbs) *row.algbw_gbs *= row.seconds / seconds;
    if (row.busbw_gbs) *row.busbw_gbs *= row.seconds / seconds;
    row.seconds = seconds;
  }
  return curve;
}

std::vector<Row> curve_of(const std::vector<const Row*>& rows) {
  std::map<std::uint64_t, std::vector<const Row*>> samples;
  for (const Row* row : rows) samples[row->total_bytes].push_back(row);
  std::vector<Row> curve;
  for (auto& [bytes, alike] : samples) {
    std::stable_sort(alike.begin(), alike.end(), [](const Row* a, const Row* b) { return a->seconds < b->seconds; });
    curve.push_back(*alike[(alike.size() - 1) / 2]);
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
