#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/logs/job_output.h"
#include "formats/logs/log_source.h"
#include "formats/logs/table_reader.h"

namespace ringside {

enum class LineKind : std::uint8_t { debug, table, other };

/// Reads the output of one job, or of several in a row: it offers each line to the readers of tables, and the rest to
/// JobOutput.
class TextStream {
 public:
  TextStream(const LogOptions& options, const std::string& file_name);
  TextStream(const TextStream&) = delete;
  TextStream& operator=(const TextStream&) = delete;

  LineKind take(std::string_view line, std::int64_t number);
  /// Once `source` has given its last line.
  Logs finish(const LogSource& source);

 private:
  bool offer(std::string_view line);

  LogFile file_;
  JobOutput job_;
  std::vector<std::unique_ptr<TableReader>> readers_;
  TableReader* current_ = nullptr;
  UnknownPrefix unknown_prefix_;
  std::string scratch_;
};

}  // namespace ringside
