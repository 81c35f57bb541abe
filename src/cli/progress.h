#pragma once

#include <chrono>
#include <string>

namespace ringside {

/// A bar on standard error. It appears only on a terminal, after the first second, and is erased at the end.
class ProgressBar {
 public:
  explicit ProgressBar(std::string activity);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(double fraction_done);

 private:
  std::string activity_;
  std::chrono::steady_clock::time_point next_drawing_;
  bool on_terminal_;
  bool drawn_ = false;
};

}  // namespace ringside
