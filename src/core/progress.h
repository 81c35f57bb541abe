#pragma once

#include <functional>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

namespace ringside {

/// Takes the share of some work that is done, from 0 to 1. It may be empty.
using OnProgress = std::function<void(double)>;

/// For a stage that takes the whole from one share to another.
inline OnProgress progress_between(OnProgress whole, double from, double to) {
  return [=, tell = std::move(whole)](double done) {
    if (tell) tell(from + (to - from) * done);
  };
}

/// Adds up the progress of parts that may run at once. The sum never falls, and is told from one thread at a time.
class PartsProgress {
 public:
  /// Each part weighs what it is expected to cost.
  PartsProgress(OnProgress whole, std::vector<double> weights)
      : whole_(std::move(whole)),
        weights_(std::move(weights)),
        total_(std::accumulate(weights_.begin(), weights_.end(), 0.0)),
        done_(weights_.size()) {}
  PartsProgress(OnProgress whole, std::size_t parts) : PartsProgress(std::move(whole), std::vector<double>(parts, 1)) {}

  OnProgress of_part(std::size_t part) {
    return [this, part](double fraction) {
      const std::lock_guard lock(mutex_);
      if (!whole_ || fraction <= done_[part] || total_ <= 0) return;
      sum_ += weights_[part] * (fraction - std::exchange(done_[part], fraction));
      constexpr double rounding = 1e-9;
      whole_(sum_ < total_ * (1 - rounding) ? sum_ / total_ : 1);
    };
  }

 private:
  OnProgress whole_;
  std::vector<double> weights_;
  double total_;
  std::vector<double> done_;
  double sum_ = 0;
  std::mutex mutex_;
};

}  // namespace ringside
