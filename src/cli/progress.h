#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

namespace ringside {

/// A bar on standard error. It appears only on a terminal, after the first second, and is erased at the end.
class ProgressBar {
 public:
  explicit ProgressBar(std::string activity, std::size_t parts = 1);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Each part may be worked on by a thread of its own.
  void show(double fraction_done, std::size_t part = 0);

 private:
  std::string activity_;
  std::vector<double> parts_done_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_drawing_;
  bool on_terminal_;
  bool drawn_ = false;
};

}  // namespace ringside
