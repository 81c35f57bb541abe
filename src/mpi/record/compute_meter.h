#pragma once

// Measures a thread's computing: its CPU time between its calls into MPI, except in a loop that only polls, which is
// waiting.
//
// A poll that finds nothing takes ten to a hundred nanoseconds, less than reading a clock before and after it. So once
// many polls in a row have had no work between them, the meter skims: it reads the clock only after each batch of
// polls. A batch that took too long for polls alone held other work. To tell whether that was inside MPI or between the
// calls, each poll looks at a coarse ticker before and after, which shows where a tick fell.

#include <cstdint>

#include "mpi/record/cpu_clock.h"
#include "mpi/record/ticker.h"

namespace ringside::record {

class ComputeMeter {
 public:
  /// Before a poll. If true, the poll is skimmed, and enter() is left out.
  [[gnu::always_inline]] bool skims_poll() {
    if (polls_left_ <= 1 || current_tick() != tick_) [[unlikely]]
      return polls_left_ != 0 && next_batch();
    --polls_left_;
    return true;
  }
  /// After a skimmed poll that found nothing, in place of leave().
  [[gnu::always_inline]] void end_skimmed_poll() {
    if (current_tick() != tick_) [[unlikely]]
      restart_batch();
  }

  /// Before and after any other call. `idle` says that it was a poll that achieved nothing.
  void enter(bool polls);
  void leave(bool idle);

  void put_off_skimming() { spins_ = 0; }
  bool is_polling() const { return last_was_idle_; }
  /// What has been measured since it was last taken.
  std::int64_t take_nanoseconds();

 private:
  bool next_batch();
  void restart_batch();
  void begin_batch(std::int64_t now);
  void judge_short_gap(std::int64_t gap);

  CpuClock clock_;
  std::int64_t computed_ = 0;  // all times are nanoseconds
  std::int64_t left_at_ = -1;  // MPI, or the start of the batch; -1 before the first call
  std::int64_t entered_at_ = 0;
  bool last_was_idle_ = false;

  // Short gaps between polls, which are judged together.
  std::int64_t short_gaps_ = 0;
  std::int64_t short_gap_sum_ = 0;
  std::int64_t poll_sum_ = 0;
  std::int64_t poll_nanoseconds_ = 0;  // inside MPI, on average

  std::int64_t spins_ = 0;  // polls since the last work between two
  int doubts_ = 0;          // times that skimming met work
  int polls_left_ = 0;      // of the batch; 0 unless skimming
  std::uint32_t tick_ = 0;
  std::int64_t turn_nanoseconds_ = 0;  // of a skimmed poll and its loop
};

}  // namespace ringside::record
