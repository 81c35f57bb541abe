#pragma once

// The progress of a command that reads files and then works on them. Like the stop token, it belongs to the thread, so
// that every file that is read counts without each reader passing it on. parallel_for gives it to its workers.
//
// Formats differ tenfold in bytes per second, so the reading's share of the whole follows from its pace so far.

#include <chrono>
#include <cstddef>
#include <mutex>

#include "core/progress.h"

namespace ringside {

class ReadingProgress {
 public:
  /// What the work after the reading usually takes.
  struct Work {
    double seconds = 0;
    double per_second_of_reading = 0;
  };

  /// It is this thread's for as long as it exists.
  ReadingProgress(OnProgress whole, Work work);
  ReadingProgress(const ReadingProgress&) = delete;
  ReadingProgress& operator=(const ReadingProgress&) = delete;
  ~ReadingProgress();

  /// Says how much this thread's command has still to read. Until then, reading doesn't count.
  static void expect(std::size_t bytes);
  static void count(std::size_t bytes);
  /// Null if nobody follows this thread.
  static ReadingProgress*& of_this_thread();

  /// Takes the whole from where the reading has left it to 1. This object must outlive it.
  OnProgress of_work();

 private:
  void rise_to(double done);

  OnProgress whole_;
  Work work_;
  ReadingProgress* outer_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::mutex mutex_;
  double read_bytes_ = 0;
  double left_bytes_ = 0;
  double done_by_reading_ = 0;
  double done_ = 0;
};

}  // namespace ringside
