#pragma once

#include <memory>
#include <string_view>

#include "formats/logs/log_file.h"

namespace ringside {

/// Reads one benchmark's text output. A new format is one of these and a row in text_log.cpp's table.
class TableReader {
 public:
  virtual ~TableReader() = default;

  /// Offers a line, without NCCL's debug output and the prefixes of known launchers; true if it was this reader's.
  /// The reader that took the previous line is asked first.
  virtual bool take(std::string_view line) = 0;
  /// Ends the open run, if any. Called at the end of the file, and when another reader has taken a line.
  virtual void finish() = 0;
};

std::unique_ptr<TableReader> nccl_tests_reader(LogFile& file);
std::unique_ptr<TableReader> osu_reader(LogFile& file);
std::unique_ptr<TableReader> imb_reader(LogFile& file);
std::unique_ptr<TableReader> ringside_bench_reader(LogFile& file);

}  // namespace ringside
