#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <queue>
#include <vector>

#include "core/pool.h"

namespace ringside {

/// Values that fall due at given times, in the order of time and then of insertion.
/// Collectives set thousands of timers to the same instant; those share one entry of the heap.
class Timers {
 public:
  double next_time() const { return heap_.empty() ? std::numeric_limits<double>::infinity() : heap_.top().time; }

  void add(double time, std::uint64_t value) {
    const std::uint32_t timer = timers_.add({value});
    Recent& recent = recent_at(time);
    if (recent.time == time) {
      timers_[recent.last].next = timer;
    } else {
      heap_.push({time, batches_++, timer});
    }
    recent = {time, timer};
  }

  /// Calls `take` with each value due by `horizon`. It must add no timer.
  template <typename Take>
  void take_until(double horizon, Take&& take) {
    for (; !heap_.empty() && heap_.top().time <= horizon; heap_.pop()) {
      recent_at(heap_.top().time) = {};
      for (std::uint32_t timer = heap_.top().first; timer != no_index; timer = timers_[timer].next) {
        take(timers_[timer].value);
        timers_.release(timer);
      }
    }
  }

 private:
  struct Timer {
    std::uint64_t value;
    std::uint32_t next = no_index;
  };
  struct Batch {
    double time;
    std::uint64_t order;
    std::uint32_t first;

    bool operator<(const Batch& other) const { return time != other.time ? time > other.time : order > other.order; }
  };
  struct Recent {
    double time = -1;
    std::uint32_t last = no_index;
  };

  Recent& recent_at(double time) { return recent_[(std::bit_cast<std::uint64_t>(time) * 0x9E3779B97F4A7C15) >> 58]; }

  Pool<Timer> timers_;
  std::priority_queue<Batch> heap_;
  std::array<Recent, 64> recent_;
  std::uint64_t batches_ = 0;
};

}  // namespace ringside
