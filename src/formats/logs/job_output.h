#pragma once

#include <string_view>

#include "formats/logs/log_file.h"
#include "formats/logs/prefixes.h"

namespace ringside {

/// Turns all of a job's output but its tables into facts.
class JobOutput {
 public:
  explicit JobOutput(LogFile& file) : file_(file) {}

  /// Sees every line first. It removes any NCCL debug output, and leaves what stood before that: a piece of a row.
  void take_debug_output(BareLine& line);
  /// Sees each line that no table took, as it was printed and without its prefixes.
  void take(std::string_view printed, const BareLine& line);
  /// At the end of the file. Facts that belong to no table become a run of their own.
  void finish();

 private:
  LogFile& file_;
  bool has_debug_output_ = false;
  bool has_failed_test_ = false;
};

}  // namespace ringside
