#include "analysis/stages/trial.h"

#include <algorithm>

#include "analysis/check.h"
#include "analysis/statistics.h"
#include "core/code.h"

namespace ringside::stages {
namespace {

/// A level counts once most of this many cycles in a row have it.
constexpr std::ptrdiff_t lasting_cycles = 5;

void weigh_cycles(const Run& run, int iterations, Sample& sample) {
  std::uint64_t largest = 0;
  for (const Row& row : run.rows) largest = std::max(largest, row.total_bytes);
  std::vector<double> speeds;
  double seconds = 0;
  for (const Row& row : run.rows) {
    seconds += iterations * (row.seconds + row.in_place_seconds.value_or(0));
    if (row.total_bytes != largest) continue;
    if (row.busbw_gbs) speeds.push_back(*row.busbw_gbs);
    sample.cycle_seconds = sample.cycle_seconds > 0 ? std::min(sample.cycle_seconds, seconds) : seconds;
    sample.busy_seconds += seconds;
    seconds = 0;
  }
  if (!sample.gbs || std::ssize(speeds) < 2 * lasting_cycles) return;
  const auto early_end = speeds.begin() + std::max(lasting_cycles, std::ssize(speeds) / 20);
  sample.steady_gbs = std::max(median({speeds.begin(), early_end}), median(speeds));
  sample.gbs = sample.steady_gbs;
  for (auto first = speeds.begin(); speeds.end() - first >= lasting_cycles; ++first)
    sample.gbs = std::min(*sample.gbs, median({first, first + lasting_cycles}));
}

}  // namespace

Sample sample_of(const Judgement& judged, Verdict verdict, int iterations) {
  Sample sample{.state = Sample::State::failed, .verdict = verdict, .place = judged.run.place};
  if (verdict == Verdict::invalid) return sample;
  sample.state = Sample::State::measured;
  sample.falls_short = std::any_of(judged.codes.begin(), judged.codes.end(), [](Code code) {
    return code == Code::below_expected || code == Code::below_threshold;
  });
  if (judged.run.ranks != 1 && judged.plateau_busbw_gbs > 0) sample.gbs = judged.plateau_busbw_gbs;
  if (judged.expected_busbw_gbs > 0) sample.expected_gbs = judged.expected_busbw_gbs;
  weigh_cycles(judged.run, iterations, sample);
  return sample;
}

}  // namespace ringside::stages
