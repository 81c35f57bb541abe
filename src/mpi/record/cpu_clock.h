#pragma once

#include <cstdint>
#include <ctime>

namespace ringside::record {

inline std::int64_t nanoseconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

/// The calling thread's CPU time. Asking for it is a system call, which is too slow for a loop that polls, so over
/// spans too short to hold another process's turn the wall clock stands in.
class CpuClock {
 public:
  /// A longer estimate may include another process's turn.
  std::int64_t nanoseconds(std::int64_t longest_estimate_nanoseconds = 20'000) {
    const std::int64_t elapsed = nanoseconds_on(CLOCK_MONOTONIC) - wall_;
    if (elapsed < longest_estimate_nanoseconds) return cpu_ + elapsed;
    cpu_ = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
    wall_ = nanoseconds_on(CLOCK_MONOTONIC);
    return cpu_;
  }

 private:
  std::int64_t wall_ = 0;
  std::int64_t cpu_ = 0;
};

}  // namespace ringside::record
