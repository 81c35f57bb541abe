#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <vector>

#include "commands/context.h"
#include "formats/logs/logs.h"

namespace ringside::commands {

/// The progress of a command that reads logs and then works on them. Reading is measured in bytes.
class ReadingProgress {
 public:
  /// `work_seconds` is what the work after reading usually takes.
  ReadingProgress(const Context& context, const std::vector<InputFile>& files, double work_seconds)
      : bytes_(static_cast<double>(bytes_to_read(files))),
        parts_(context.progress, {bytes_ / usual_bytes_per_second, work_seconds}) {}

  /// This object must outlive the options.
  LogOptions watch(LogOptions options) {
    options.on_read = [this, tell = parts_.of_part(0)](std::size_t bytes) {
      if (bytes_ > 0) tell(std::min(1.0, static_cast<double>(read_ += bytes) / bytes_));
    };
    return options;
  }
  OnProgress of_work() {
    return [this](double done) {
      parts_.of_part(0)(1);
      parts_.of_part(1)(done);
    };
  }

 private:
  static constexpr double usual_bytes_per_second = 200e6;

  double bytes_;
  ringside::PartsProgress parts_;
  std::atomic<std::size_t> read_ = 0;
};

}  // namespace ringside::commands
