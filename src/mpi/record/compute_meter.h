#pragma once

// Measures a thread's computing: its CPU time between its calls into MPI, except in a loop that only polls, which is
// waiting.
//
// A poll that finds nothing takes ten to a hundred nanoseconds, less than reading a clock before and after it. So once
// many polls in a row have had no work between them, the meter skims: it reads the clock only after each batch of
// polls. A batch that took too long for polls alone held other work. To tell whether that was inside MPI or between the
// calls, each poll looks at a coarse ticker before and after, which shows where a tick fell.

#include <cstdint>
#include <utility>

#include "mpi/record/cpu_clock.h"
#include "mpi/record/ticker.h"

namespace ringside::record {

class ComputeMeter {
 public:
  /// Before a poll. If true, the poll may be skimmed, and enter() is left out.
  [[gnu::always_inline]] bool can_skim() const { return countdown_ > current_tick(); }
  /// Gives what end_skimmed_poll() needs. That is quicker from a register than from here.
  [[gnu::always_inline]] std::int64_t begin_skimmed_poll() { return std::exchange(countdown_, -1); }
  /// After a skimmed poll that found nothing, in place of leave(). If false, restart_batch() must follow.
  [[gnu::always_inline]] bool end_skimmed_poll(std::int64_t countdown) {
    countdown_ = countdown - 1;
    return countdown - 1 >= current_tick();
  }
  /// After one that found something, before leave().
  void end_skimming(std::int64_t countdown) {
    countdown_ = countdown;
    end_batch();
  }
  bool is_in_skimmed_poll() const { return countdown_ < 0; }
  /// Between polls, once a batch is full or a tick has fallen. False if skimming doesn't go on.
  bool next_batch() { return countdown_ > 0 && judge_batch(); }
  /// A tick has fallen inside a poll, and so whatever made the batch long is MPI's work.
  void restart_batch();

  /// Before and after any other call. `idle` says that it was a poll that achieved nothing.
  void enter(bool polls);
  void leave(bool idle);

  void count_failed_poll() { ++failed_polls_; }
  void put_off_skimming() { spins_ = 0; }
  bool is_polling() const { return last_was_idle_; }
  /// What has been measured since it was last taken.
  std::int64_t take_nanoseconds() { return std::exchange(computed_, 0); }
  std::int64_t take_failed_polls() { return std::exchange(failed_polls_, 0); }

 private:
  bool judge_batch();
  /// Stops skimming, and gives the number of polls that have failed in the batch.
  std::int64_t end_batch();
  void begin_batch(std::int64_t now);
  void judge_short_gap(std::int64_t gap);

  CpuClock clock_;
  std::int64_t computed_ = 0;    // all times are nanoseconds
  std::int64_t left_at_ = -1;    // MPI, or the start of the batch; -1 before the first call
  std::int64_t entered_at_ = 0;  // -1 for a skimmed poll
  std::int64_t failed_polls_ = 0;
  bool last_was_idle_ = false;

  // Short gaps between polls, which are judged together.
  std::int64_t short_gaps_ = 0;
  std::int64_t short_gap_sum_ = 0;
  std::int64_t poll_sum_ = 0;
  std::int64_t poll_nanoseconds_ = 0;  // inside MPI, on average

  std::int64_t spins_ = 0;  // polls since the last work between two
  int doubts_ = 0;          // times that skimming met work
  /// The tick at which the batch began, plus the polls that are left of it. One comparison with the ticker thus shows
  /// both the end of the batch and a new tick. It is -1 inside a poll, and 0 unless skimming.
  std::int64_t countdown_ = 0;
  std::int64_t first_countdown_ = 0;
  std::int64_t polls_in_batch_ = 0;
  std::int64_t turn_nanoseconds_ = 0;  // of a skimmed poll and its loop
};

}  // namespace ringside::record
