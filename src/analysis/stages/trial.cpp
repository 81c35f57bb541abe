#include "analysis/stages/trial.h"

#include <algorithm>

#include "analysis/check.h"
#include "analysis/statistics.h"
#include "core/code.h"

namespace ringside::stages {
namespace {

/// A level counts once most of this many cycles in a row have it.
constexpr std::ptrdiff_t lasting_cycles = 5;

std::uint64_t largest_size_in(const std::vector<Row>& rows) {
  std::uint64_t largest = 0;
  for (const Row& row : rows) largest = std::max(largest, row.total_bytes);
  return largest;
}

/// With `resumed`, the plateau in the sample is that of the last part alone, and shows what the earlier could have
/// given.
void weigh_cycles(const std::vector<Row>& rows, int iterations, bool resumed, Sample& sample) {
  const std::uint64_t largest = largest_size_in(rows);
  std::vector<double> speeds;
  double seconds = 0;
  for (const Row& row : rows) {
    seconds += iterations * (row.seconds + row.in_place_seconds.value_or(0));
    if (row.total_bytes != largest) continue;
    if (row.busbw_gbs) speeds.push_back(*row.busbw_gbs);
    sample.cycle_seconds = sample.cycle_seconds > 0 ? std::min(sample.cycle_seconds, seconds) : seconds;
    sample.busy_seconds += seconds;
    seconds = 0;
  }
  if (!sample.gbs || std::ssize(speeds) < 2 * lasting_cycles) return;
  const auto early_end = speeds.begin() + std::max(lasting_cycles, std::ssize(speeds) / 20);
  sample.steady_gbs = std::max({median({speeds.begin(), early_end}), median(speeds), resumed ? *sample.gbs : 0});
  sample.gbs = sample.steady_gbs;
  for (auto first = speeds.begin(); speeds.end() - first >= lasting_cycles; ++first)
    sample.gbs = std::min(*sample.gbs, median({first, first + lasting_cycles}));
}

}  // namespace

int cycles_in(const std::vector<Row>& rows) {
  const std::uint64_t largest = largest_size_in(rows);
  return static_cast<int>(
      std::count_if(rows.begin(), rows.end(), [&](auto& row) { return row.total_bytes == largest; }));
}

Sample sample_of(const Judgement& judged, Verdict verdict, int iterations, std::vector<Row> earlier) {
  Sample sample{.state = Sample::State::failed, .verdict = verdict, .place = judged.run.place};
  if (verdict == Verdict::invalid) return sample;
  sample.state = Sample::State::measured;
  sample.falls_short = std::any_of(judged.codes.begin(), judged.codes.end(), [](Code code) {
    return code == Code::below_expected || code == Code::below_threshold;
  });
  if (judged.run.ranks != 1 && judged.plateau_busbw_gbs > 0) sample.gbs = judged.plateau_busbw_gbs;
  if (judged.expected_busbw_gbs > 0) sample.expected_gbs = judged.expected_busbw_gbs;
  const bool resumed = !earlier.empty();
  earlier.insert(earlier.end(), judged.run.rows.begin(), judged.run.rows.end());
  weigh_cycles(earlier, iterations, resumed, sample);
  return sample;
}

}  // namespace ringside::stages
