// The verdict on each size of a pair, and on the sweep. A size is first judged by its own samples. Among many sizes a
// few change by chance, so a stretch of changed sizes must then also stand out from the noise around it, or it becomes
// unstable. docs/compare.md states the rules.
#include "analysis/compare/sizes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ringside {
namespace {

constexpr int fewest_samples_for_tail = 5;
constexpr double tail_growth = 1.25;  // of P95 over the median

// For noisy sizes that are a side matter.
constexpr std::size_t fewest_sweep_sizes = 4;
constexpr std::size_t sizes_per_noisy_one = 10;
constexpr double suspicious_ratio = 2;  // of the medians

// For lone samples.
constexpr double neighbour_size_factor = 8;  // sizes further apart can't vouch for each other
constexpr double lone_size_change = 1.2;     // the least ratio that a size without neighbours must show
constexpr std::size_t noise_window = 5;      // sizes on either side of a stretch that show its noise
constexpr std::size_t fewest_noise_steps = 5;
constexpr double noise_multiple = 3.5;    // standard errors; high, because a sweep offers many stretches
constexpr double step_to_sigma = 1.0484;  // of normal noise: its deviation over the median distance of two draws

// For a size that is slower in place too. A burst of noise may last through both times of a smaller one.
constexpr std::uint64_t least_confirmed_bytes = 16 << 20;
constexpr double least_confirmed_ratio = 1.1;

/// The values that a side's rows have in one of their columns.
std::map<std::uint64_t, std::vector<double>> column_by_size(const Run& run, std::optional<double> Row::* column) {
  std::map<std::uint64_t, std::vector<double>> values;
  for (const Row& row : run.rows) {
    if (const std::optional<double>& value = row.*column) values[row.total_bytes].push_back(*value);
  }
  return values;
}

/// Whether every sample of one side is further than this share from every sample of the other.
bool lie_apart(const SizeComparison& size, double margin) {
  return size.changed.min_seconds > size.base.max_seconds * (1 + margin) ||
         size.base.min_seconds > size.changed.max_seconds * (1 + margin);
}

/// Whether the confidence interval excludes zero. If `strict`, it must be at least half of --same-within from zero.
bool is_significant(const SizeComparison& size, bool strict, const CompareOptions& options) {
  // Two or three processes give a very wide interval, so a clear gap between all the samples is proof as well.
  // Among many sizes, two samples a side leave such a gap by chance, unless it is twice as wide.
  const bool scant = strict && size.base.samples + size.changed.samples <= 4;
  const bool apart = lie_apart(size, (scant ? 2 : 1) * options.same_within_percent / 100);
  const double room = strict ? options.same_within_percent / 2 : 0;
  return apart || !size.interval || size.interval->low >= room || size.interval->high <= -room;
}

Change verdict_of_size(const SizeComparison& size, const CompareOptions& options) {
  const Change change = size.change_percent > 0 ? Change::slower : Change::faster;
  if (lie_apart(size, options.same_within_percent / 100) &&
      std::abs(size.change_percent) >= options.same_within_percent)
    return change;
  if (std::max(size.base.cv_percent.value_or(0), size.changed.cv_percent.value_or(0)) > options.unstable_cv_percent)
    return Change::unstable;
  if (std::abs(size.change_percent) < options.same_within_percent || size.change_percent == 0) return Change::same;
  // With one process a side, nothing shows how processes differ, so the test is stricter.
  if (!is_significant(size, size.base.processes + size.changed.processes == 2, options)) return Change::unstable;
  return change;
}

/// How much the change wavers from size to size around the sizes [first, last); 0 if there are too few to tell.
double noise_around(const std::vector<SizeComparison>& sizes, std::size_t first, std::size_t last) {
  std::vector<double> steps;
  const std::size_t end = std::min(sizes.size(), last + noise_window);
  for (std::size_t i = first - std::min(first, noise_window); i + 1 < end; ++i)
    steps.push_back(std::abs(log_change(sizes[i + 1]) - log_change(sizes[i])));
  return steps.size() < fewest_noise_steps ? 0 : step_to_sigma * median(steps);
}

/// Whether the sizes [first, last), which all changed one way, are more than noise.
bool stretch_is_significant(const std::vector<SizeComparison>& sizes, std::size_t first, std::size_t last,
                            std::size_t host_sets, const CompareOptions& options) {
  const bool has_neighbour = first > 0 && static_cast<double>(sizes[first].total_bytes) <=
                                              neighbour_size_factor * static_cast<double>(sizes[first - 1].total_bytes);
  std::vector<double> changes;
  for (std::size_t i = first; i < last; ++i) {
    // nccl-tests prints every size too small to divide as 0: those calls move nothing, and they aren't repeats.
    const bool empty_call = sizes[i].total_bytes == 0 && sizes.size() > 1;
    if (!sizes[i].lone_sample && !empty_call)
      return last - first > 1 || is_significant(sizes[i], has_neighbour, options);
    changes.push_back(std::abs(log_change(sizes[i])));
  }
  // A run of one size, or of a few far apart, has only its largest to go by.
  if (changes.size() == 1) return last == sizes.size() && !has_neighbour && changes[0] >= std::log(lone_size_change);

  // The greatest change may be a spike, so it counts as the second greatest.
  std::sort(changes.rbegin(), changes.rend());
  const double sum = std::accumulate(changes.begin() + 1, changes.end(), changes[1]);
  // Of many hosts, one is unlucky: the greatest of n normal draws grows as the root of 2 ln n.
  const double multiple = std::sqrt(noise_multiple * noise_multiple + 2 * std::log(static_cast<double>(host_sets)));
  return sum > multiple * noise_around(sizes, first, last) * std::sqrt(static_cast<double>(changes.size()));
}

/// Among many sizes, some change by chance. Where sizes have no repeats, their neighbours stand in for them.
void doubt_stray_changes(std::vector<SizeComparison>& sizes, std::size_t host_sets, const CompareOptions& options) {
  for (std::size_t first = 0, last = 0; first < sizes.size(); first = last) {
    const Change verdict = sizes[first].verdict;
    while (last < sizes.size() && sizes[last].verdict == verdict) ++last;
    if (verdict == Change::same || verdict == Change::unstable ||
        stretch_is_significant(sizes, first, last, host_sets, options))
      continue;
    for (std::size_t i = first; i < last; ++i) sizes[i].verdict = Change::unstable;
  }
}

/// Whether an unstable size points to a slowdown that its noise doesn't account for.
bool is_suspicious(const SizeComparison& size, bool largest, const CompareOptions& options) {
  if (largest && size.changed.max_seconds >= suspicious_ratio * size.base.max_seconds) return true;
  if (size.total_bytes == 0 || size.change_percent <= 0) return false;
  if (!size.lone_sample && lie_apart(size, options.same_within_percent / 100)) return true;
  return seems_slower(size) || log_change(size) >= std::log(largest ? lone_size_change : suspicious_ratio);
}

}  // namespace

std::vector<SizeComparison> compare_sizes(const RunPair& pair, const CompareOptions& options) {
  const auto base_rates = column_by_size(pair.base.run, &Row::busbw_gbs);
  const auto new_rates = column_by_size(pair.changed.run, &Row::busbw_gbs);
  const auto base_in_place = column_by_size(pair.base.run, &Row::in_place_seconds);
  const auto new_in_place = column_by_size(pair.changed.run, &Row::in_place_seconds);
  const double confirmed_ratio = std::max(least_confirmed_ratio, 1 + options.same_within_percent / 100);
  std::vector<SizeComparison> sizes;
  for (const auto& [bytes, before] : pair.base.samples) {
    if (!pair.changed.samples.contains(bytes)) continue;
    const Samples& after = pair.changed.samples.at(bytes);
    SizeComparison size{bytes, statistics_of(before), statistics_of(after)};
    if (base_rates.contains(bytes)) size.base.median_busbw_gbs = median(base_rates.at(bytes));
    if (new_rates.contains(bytes)) size.changed.median_busbw_gbs = median(new_rates.at(bytes));
    size.change_percent = 100 * (size.changed.median_seconds / size.base.median_seconds - 1);
    size.interval = change_interval(before, after);
    size.verdict = verdict_of_size(size, options);
    // A prediction has no noise.
    size.lone_sample = (size.base.samples == 1 && pair.base.run.source == Source::measured) ||
                       (size.changed.samples == 1 && pair.changed.run.source == Source::measured);
    size.slower_in_place_too =
        bytes >= least_confirmed_bytes && size.changed.min_seconds >= confirmed_ratio * size.base.max_seconds &&
        base_in_place.contains(bytes) && new_in_place.contains(bytes) &&
        quantile(new_in_place.at(bytes), 0) >= confirmed_ratio * quantile(base_in_place.at(bytes), 1);
    sizes.push_back(size);
  }
  doubt_stray_changes(sizes, pair.host_sets, options);
  return sizes;
}

double log_change(const SizeComparison& size) { return std::log1p(size.change_percent / 100); }

bool tail_grew(const SizeComparison& size) {
  const auto tail = [](const Statistics& side) { return side.p95_seconds / side.median_seconds; };
  return size.verdict == Change::unstable && size.changed.samples >= fewest_samples_for_tail && size.base.samples > 1 &&
         tail(size.changed) > tail_growth * tail(size.base) &&
         size.changed.p95_seconds > tail_growth * size.base.p95_seconds;
}

bool seems_slower(const SizeComparison& size) {
  constexpr double least_ratio = 1.5;
  return size.verdict == Change::unstable && size.total_bytes > 0 &&
         (size.slower_in_place_too || size.changed.min_seconds >= least_ratio * size.base.max_seconds);
}

Change verdict_of_sizes(const std::vector<SizeComparison>& sizes, const CompareOptions& options) {
  Change stable = Change::same;
  for (const SizeComparison& size : sizes) {
    if (size.verdict != Change::unstable) stable = std::max(stable, size.verdict);
  }
  if (stable == Change::slower) return stable;
  std::size_t allowed =
      sizes.size() < fewest_sweep_sizes ? 0 : std::max<std::size_t>(1, sizes.size() / sizes_per_noisy_one);
  bool follows_noisy = false;
  for (const SizeComparison& size : sizes) {
    // Where a sweep turns from the same to faster, a size may be either, and both are good.
    const bool good_either_way =
        stable == Change::faster && size.change_percent < 0 && size.changed.max_seconds <= size.base.max_seconds;
    const bool noisy = size.verdict == Change::unstable && !good_either_way;
    if (noisy && (allowed == 0 || follows_noisy || is_suspicious(size, &size == &sizes.back(), options)))
      return Change::unstable;
    allowed -= noisy ? 1 : 0;
    follows_noisy = noisy;
  }
  return stable;
}

}  // namespace ringside
