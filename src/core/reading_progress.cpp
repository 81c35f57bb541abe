#include "core/reading_progress.h"

#include <algorithm>
#include <utility>

namespace ringside {

ReadingProgress::ReadingProgress(OnProgress whole, Work work)
    : whole_(std::move(whole)), work_(work), outer_(std::exchange(of_this_thread(), this)) {}

ReadingProgress::~ReadingProgress() { of_this_thread() = outer_; }

ReadingProgress*& ReadingProgress::of_this_thread() {
  thread_local ReadingProgress* progress = nullptr;
  return progress;
}

void ReadingProgress::expect(std::size_t bytes) {
  ReadingProgress* const self = of_this_thread();
  if (self == nullptr) return;
  const std::lock_guard lock(self->mutex_);
  self->left_bytes_ = static_cast<double>(bytes);
}

void ReadingProgress::count(std::size_t bytes) {
  ReadingProgress* const self = of_this_thread();
  if (self == nullptr) return;
  const std::lock_guard lock(self->mutex_);
  const double step = std::min(static_cast<double>(bytes), self->left_bytes_);
  if (step == 0) return;
  self->read_bytes_ += step;
  self->left_bytes_ -= step;
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - self->start_).count();
  const double reading_seconds = seconds * (1 + self->left_bytes_ / self->read_bytes_);
  self->rise_to(seconds / (reading_seconds * (1 + self->work_.per_second_of_reading) + self->work_.seconds));
  self->done_by_reading_ = self->done_;
}

OnProgress ReadingProgress::of_work() {
  return [this](double done) {
    const std::lock_guard lock(mutex_);
    rise_to(1 - (1 - done_by_reading_) * (1 - done));
  };
}

void ReadingProgress::rise_to(double done) {
  if (whole_ && done > done_) whole_(done_ = done);
}

}  // namespace ringside
