// A run against itself: each data type and operator against the fastest, and each cycle against the fastest.
#include <algorithm>
#include <map>
#include <optional>

#include "analysis/check/facts.h"
#include "analysis/check/plateau.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// How many times the best time of a size the others may take.
struct Tolerance {
  double large = 0;    // on GPUs, from `least_steady_bytes` up
  double failing = 0;  // there too
  double other = 3;
};
constexpr std::uint64_t least_steady_bytes = std::uint64_t{64} << 20;
// NVLS reduces only some types, and 8-bit ones take the GPU more work per byte.
constexpr Tolerance between_types{2, 3.3};
constexpr Tolerance between_cycles{1.4, 2};

using BestRows = std::map<std::uint64_t, const Row*>;

void keep_best(BestRows& best, const Row& row) {
  const Row*& kept = best.try_emplace(row.total_bytes, &row).first->second;
  if (row.seconds < kept->seconds) kept = &row;
}

/// Where a sweep falls behind the best ones.
struct Lag {
  const Row* row = nullptr;  // of the largest size that does
  const Row* best = nullptr;
  std::size_t sizes = 0;  // in a row
  bool at_largest = false;
  bool fails = false;

  double factor() const { return row->seconds / best->seconds; }
};

/// One slow size is noise, unless it is the largest and its in-place time agrees.
std::optional<Lag> lag_of(const std::vector<const Row*>& sweep, const BestRows& best, const Tolerance& tolerance,
                          bool gpus) {
  std::optional<Lag> found;
  std::size_t sizes = 0;
  for (const Row* row : sweep) {
    const Row* fastest = best.at(row->total_bytes);
    const bool steady = gpus && row->total_bytes >= least_steady_bytes;
    const double most = (steady ? tolerance.large : tolerance.other) * fastest->seconds;
    sizes = row->seconds > most ? sizes + 1 : 0;
    const bool at_largest = row->total_bytes == best.rbegin()->first;
    if (sizes > 1 || (sizes == 1 && at_largest && row->in_place_seconds.value_or(row->seconds) > most))
      found = {row, fastest, sizes, at_largest, steady && row->seconds > tolerance.failing * fastest->seconds};
  }
  return found;
}

std::string lag_in_words(const Lag& lag) {
  if (!lag.row->busbw_gbs || !lag.best->busbw_gbs || *lag.row->busbw_gbs < 1)
    return text("{} at {}, against {}", format_seconds(lag.row->seconds), size_of_row(*lag.row),
                format_seconds(lag.best->seconds));
  return text("{} at {}, against {}", format_gbs(*lag.row->busbw_gbs), size_of_row(*lag.row),
              format_gbs(*lag.best->busbw_gbs));
}

/// The Nth repeat of each size, ascending.
std::vector<std::vector<const Row*>> cycles_of(const Variety& variety) {
  std::map<std::uint64_t, std::vector<const Row*>> repeats;
  for (const Row* row : variety.rows) repeats[row->total_bytes].push_back(row);
  std::vector<std::vector<const Row*>> cycles;
  for (const auto& [bytes, rows] : repeats) {
    if (cycles.size() < rows.size()) cycles.resize(rows.size());
    for (std::size_t cycle = 0; cycle < rows.size(); ++cycle) cycles[cycle].push_back(rows[cycle]);
  }
  return cycles;
}

/// By the number of each slow cycle, from 1.
std::map<int, Lag> slow_cycles_of(const Variety& variety, int count, bool gpus) {
  BestRows best;
  for (const Row* row : variety.rows) keep_best(best, *row);
  const std::vector<std::vector<const Row*>> cycles = cycles_of(variety);
  std::map<int, Lag> lags;
  for (int cycle = 0; cycle < count; ++cycle) {
    if (const std::optional<Lag> lag = lag_of(cycles[cycle], best, between_cycles, gpus)) lags.emplace(cycle + 1, *lag);
  }
  std::map<int, Lag> slow;
  for (const auto& [cycle, lag] : lags) {
    // In a long burn-in some cycle has a few slow sizes by chance, and on CPUs any cycle may.
    const bool widespread = lag.sizes > 2 && 2 * lag.sizes > best.size();
    const bool lasts = lags.contains(cycle - 1) || lags.contains(cycle + 1);
    if (widespread || (gpus && lag.at_largest) || (lasts && (gpus || lag.sizes == best.size())))
      slow.emplace(cycle, lag);
  }
  return slow;
}

}  // namespace

void find_slow_types(const Subject& subject, Findings& findings) {
  const std::vector<Variety> varieties = varieties_of(subject.run);
  if (varieties.size() < 2) return;
  BestRows best;
  for (const Variety& variety : varieties) {
    for (const Row& row : variety.curve) keep_best(best, row);
  }
  std::vector<std::string> names;
  std::optional<Lag> worst;
  for (const Variety& variety : varieties) {
    std::vector<const Row*> sweep;
    sweep.reserve(variety.curve.size());
    for (const Row& row : variety.curve) sweep.push_back(&row);
    const std::optional<Lag> lag = lag_of(sweep, best, between_types, used_gpus(subject.run));
    if (!lag) continue;
    names.push_back(variety.name);
    if (!worst || std::pair(lag->fails, lag->factor()) > std::pair(worst->fails, worst->factor())) worst = lag;
  }
  if (!worst) return;
  findings.push_back({Code::slow_type,
                      worst->fails ? Severity::error : Severity::warning,
                      text("{} is up to {:.1f} times slower with {} than with {}: {}.", describe(subject.run),
                           worst->factor(), listed(names), worst->best->type, lag_in_words(*worst)),
                      "Run that type alone (-d, -o). If it is fast then, the machine slowed down during the run; if "
                      "not, try another version of the library.",
                      {subject.place_of(*worst->row), subject.place_of(*worst->best)}});
}

void find_slow_in_place(const Subject& subject, Findings& findings) {
  if (find_code(findings, Code::slow_sizes) != nullptr) return;
  BestRows best;
  for (const Row& row : subject.curve) keep_best(best, row);
  const std::vector<Row> in_place = in_place_rows(subject.curve);
  std::vector<const Row*> sweep;
  sweep.reserve(in_place.size());
  for (const Row& row : in_place) sweep.push_back(&row);
  const std::optional<Lag> lag = lag_of(sweep, best, between_types, used_gpus(subject.run));
  // Nothing confirms an in-place time but its neighbours.
  if (!lag || lag->sizes < std::min<std::size_t>(3, sweep.size())) return;
  findings.push_back({Code::slow_type,
                      lag->fails ? Severity::error : Severity::warning,
                      text("{} is {:.1f} times slower in place than out of place: {}.", describe(subject.run),
                           lag->factor(), lag_in_words(*lag)),
                      "Training jobs mostly work in place. Repeat the run, then try another version of the library.",
                      {subject.place_of(*lag->row)}});
}

void find_slow_cycles(const Subject& subject, Findings& findings) {
  for (const Variety& variety : varieties_of(subject.run)) {
    // Small sizes are rounded to the same few, which are no cycles.
    const auto at_largest = [&](const Row* row) { return row->total_bytes == variety.curve.back().total_bytes; };
    const auto count = static_cast<int>(std::count_if(variety.rows.begin(), variety.rows.end(), at_largest));
    const std::map<int, Lag> slow =
        count > 1 ? slow_cycles_of(variety, count, used_gpus(subject.run)) : std::map<int, Lag>{};
    if (slow.empty()) continue;
    std::vector<int> numbers;
    const Lag* worst = &slow.begin()->second;
    for (const auto& [cycle, lag] : slow) {
      numbers.push_back(cycle);
      if (std::pair(lag.fails, lag.factor()) > std::pair(worst->fails, worst->factor())) worst = &lag;
    }
    const bool collapsed = numbers.back() == count && numbers.front() + std::ssize(numbers) == count + 1;
    // A lone slow sample may be a passing disturbance.
    const bool fails = worst->fails && (numbers.size() > 1 || worst->sizes > 1);
    findings.push_back({Code::slow_cycles,
                        fails ? Severity::error : Severity::warning,
                        text("{} {}: {}.", describe(subject.run),
                             collapsed ? text("collapsed in cycle {} of {}, and didn't recover", numbers.front(), count)
                                       : text("was slow in {} {} of {}", numbers.size() == 1 ? "cycle" : "cycles",
                                              as_ranges(numbers), count),
                             lag_in_words(*worst)),
                        "Look at what happened then: temperatures and clocks, links that went down or retrained, and "
                        "other jobs. Then repeat the run.",
                        {subject.place_of(*slow.begin()->second.row), subject.place_of(*worst->best)}});
    return;
  }
}

void find_stalls(const Subject& subject, Findings& findings) {
  constexpr double least_ratio = 3;
  if (find_code(findings, Code::slow_cycles) != nullptr || find_code(findings, Code::slow_type) != nullptr) return;
  const auto typical_of = [&](const Row& row) {
    return std::partition_point(subject.curve.begin(), subject.curve.end(),
                                [&](const Row& one) { return one.total_bytes < row.total_bytes; });
  };
  std::vector<Place> places;
  std::string example;
  for (const Row& row : subject.run.rows) {
    const auto typical = typical_of(row);
    if (typical == subject.curve.end() || typical->total_bytes != row.total_bytes || !row.in_place_seconds) continue;
    const auto [low, high] = std::minmax(row.seconds, *row.in_place_seconds);
    const bool sample = subject.run.rows.size() >= 5 * subject.curve.size();
    if (!sample || high < least_ratio * std::max(low, typical->seconds)) continue;
    if (places.empty())
      example = text("{} at {}, against the usual {}", format_seconds(high), size_of_row(row),
                     format_seconds(typical->seconds));
    places.push_back({subject.run.place.file, row.line});
  }
  if (places.size() < 2) return;
  findings.push_back({Code::tail_noise, Severity::warning,
                      text("{}: {} of {} samples stall, such as {}.", describe(subject.run), places.size(),
                           subject.run.rows.size(), example),
                      "Look for another process on the ranks' cores, a CPU quota, or other traffic on the network.",
                      places});
}

}  // namespace ringside
