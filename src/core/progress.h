#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <numeric>
#include <utility>
#include <vector>

#include "core/cancel.h"

namespace ringside {

/// Takes the share of some work that is done, from 0 to 1. It may be empty.
using OnProgress = std::function<void(double)>;

/// For a stage that takes the whole from one share to another.
inline OnProgress progress_between(OnProgress whole, double from, double to) {
  return [=, tell = std::move(whole)](double done) {
    if (tell) tell(from + (to - from) * done);
  };
}

/// For a loop on one thread. After each hundredth of its steps, it tells the progress and looks for a stop.
class StepsProgress {
 public:
  StepsProgress(OnProgress whole, std::size_t steps)
      : whole_(std::move(whole)), steps_(std::max<std::size_t>(steps, 1)) {}

  void step() {
    if (++done_ < next_telling_) return;
    next_telling_ = done_ + steps_ / 100;
    throw_if_cancelled();
    if (whole_) whole_(std::min(1.0, static_cast<double>(done_) / static_cast<double>(steps_)));
  }

 private:
  OnProgress whole_;
  std::size_t steps_;
  std::size_t done_ = 0;
  std::size_t next_telling_ = 0;
};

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
