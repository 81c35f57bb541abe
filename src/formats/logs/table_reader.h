#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "formats/logs/fact_set.h"
#include "formats/logs/logs.h"

namespace ringside {

/// What the readers of one text file share.
struct LogFile {
  const LogOptions& options;
  Logs logs;
  Place place;    // of the line being read
  FactSet facts;  // since the last run ended

  /// A run that begins on this line, with the collective, ranks and nodes of the options.
  Run new_run(std::string tool) const;
  /// Adds a run, which takes the facts gathered so far.
  void end_run(Run run);
  /// Reports a line that should have been a row.
  void unreadable_row(std::string_view line, std::string_view reason, std::int64_t line_number = 0);
};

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

}  // namespace ringside
