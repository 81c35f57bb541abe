#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

namespace ringside {

/// How long a rank spends in each combination of activities that may overlap, such as computing and communicating. An
/// activity is one of the lowest `kinds` bits. Times may be in any unit, and begin at 0 or later.
template <int kinds>
class ActivityTimes {
 public:
  void add(unsigned activity, double begin, double end) {
    if (end <= begin) return;
    changes_.push_back({begin, std::countr_zero(activity), 1});
    changes_.push_back({end, std::countr_zero(activity), -1});
    first_ = std::min(first_, begin);
    last_ = std::max(last_, end);
  }

  /// Call this once, after the last add(). It frees the intervals.
  void sum_up() {
    std::sort(changes_.begin(), changes_.end(), [](const Change& a, const Change& b) { return a.time < b.time; });
    std::array<int, kinds> counts{};
    unsigned active = 0;
    double since = 0;
    for (const Change& change : std::exchange(changes_, {})) {
      times_[active] += change.time - std::exchange(since, change.time);
      counts[change.bit] += change.step;
      active = counts[change.bit] > 0 ? active | 1U << change.bit : active & ~(1U << change.bit);
    }
  }

  /// The time with at least one of the activities in `any`, and none of those in `none`.
  double time(unsigned any, unsigned none = 0) const {
    double sum = 0;
    for (unsigned active = 0; active < times_.size(); ++active)
      sum += (active & any) != 0 && (active & none) == 0 ? times_[active] : 0;
    constexpr double rounding = 1e-12;
    return sum < rounding * last_ ? 0 : sum;
  }

  double end() const { return last_; }
  /// From the first activity to the end.
  double span() const { return std::max(0.0, last_ - first_); }

 private:
  struct Change {
    double time;
    int bit;
    int step;
  };
  std::vector<Change> changes_;
  std::array<double, 1U << kinds> times_{};  // by the set of activities
  double first_ = HUGE_VAL;
  double last_ = 0;
};

}  // namespace ringside
