#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "formats/logs/log_file.h"
#include "formats/logs/port_listing.h"
#include "formats/logs/prefixes.h"
#include "formats/logs/watchdog_lines.h"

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
  bool take_test_failure(std::string_view line);
  bool take_traceback(std::string_view printed, std::string_view line);
  bool take_help_block(std::string_view line);
  void end_help_block();
  void take_export(std::string_view line);
  void add_failure(std::string_view message, std::optional<int> rank, std::string_view host, const Place& place);

  LogFile& file_;
  WatchdogLines watchdog_;
  PortListing ports_;
  bool has_debug_output_ = false;
  bool has_failed_test_ = false;
  std::optional<Place> traceback_;             // the first one
  bool in_survived_traceback_ = false;         // Python said that it goes on
  bool has_exception_ = false;                 // a traceback has got to its last line
  std::int64_t last_error_line_ = 0;           // on which PyTorch said "Last error:", until that error has come
  std::optional<int> last_error_rank_;         // that said it
  std::optional<Place> help_start_;            // of Open MPI's block between two rules
  std::string help_;                           // its text so far
  std::map<std::string, int> failure_counts_;  // by the message without its digits
};

}  // namespace ringside
