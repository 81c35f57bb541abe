#pragma once

#include <algorithm>
#include <functional>
#include <mutex>
#include <stop_token>
#include <string_view>
#include <utility>
#include <vector>

namespace ringside::commands {

/// How a command's caller follows it and stops it. Commands print nothing themselves.
struct Context {
  /// Takes the fraction that is done, which never falls. It is called from any thread, but from one at a time.
  std::function<void(double)> progress = [](double) {};
  /// A doubt about the input, where the result has no place for it.
  std::function<void(std::string_view)> warn = [](std::string_view) {};
  /// A line about a launch, such as a case that has ended.
  std::function<void(std::string_view)> log = [](std::string_view) {};
  /// Once a stop is requested, the command throws Cancelled.
  std::stop_token stop;
};

/// Adds up the progress of equal parts that run at once, such as the points of a sweep.
class PartsProgress {
 public:
  PartsProgress(const Context& context, std::size_t parts) : context_(context), done_(parts) {}

  std::function<void(double)> of_part(std::size_t part) {
    return [this, part](double fraction) {
      const std::lock_guard lock(mutex_);
      if (fraction <= done_[part]) return;
      sum_ += fraction - std::exchange(done_[part], fraction);
      context_.progress(std::min(sum_ / static_cast<double>(done_.size()), 1.0));
    };
  }

 private:
  const Context& context_;
  std::vector<double> done_;
  double sum_ = 0;
  std::mutex mutex_;
};

}  // namespace ringside::commands
