#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/line_reader.h"
#include "formats/logs/table_reader.h"

namespace ringside {

/// A file whose first lines can be looked at before it is read, as standard input can't be opened twice.
class LogSource {
 public:
  explicit LogSource(const std::string& path);

  const std::string& name() const { return reader_.name(); }
  const std::vector<std::string>& head() const { return head_; }
  /// As LineReader's, from the first line on.
  bool next(std::string_view& line);
  std::int64_t line_number() const { return line_number_; }

 private:
  LineReader reader_;
  std::vector<std::string> head_;
  std::int64_t line_number_ = 0;
};

/// Benchmarks' tables and NCCL's debug output, in any mixture.
void read_text_log(LogSource& source, LogFile& file);

/// Whether an environment variable can change NCCL's speed. No other is kept: an environment may hold secrets.
bool is_tuning_variable(std::string_view name);

bool is_json_log(const LogSource& source);
void read_json_log(LogSource& source, LogFile& file);

/// Whether one of the first lines names a column of sizes and a column of times.
bool is_csv_log(const LogSource& source, const LogOptions& options);
void read_csv_log(LogSource& source, LogFile& file);
/// What a file that looks like a table lacks; empty for any other file.
std::string why_not_csv(const LogSource& source, const LogOptions& options);

}  // namespace ringside
