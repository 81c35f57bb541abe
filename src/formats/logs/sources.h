#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/folder_file.h"
#include "formats/logs/log_source.h"
#include "formats/logs/table_reader.h"

namespace ringside {

/// A file in no format of ours, which a folder may hold.
class NotALog : public InputError {
 public:
  NotALog(const Place& place, const std::string& message, FolderFile::Kind its_kind)
      : InputError(place, message), kind(its_kind) {}

  FolderFile::Kind kind;
};

/// Chooses among the readers below by the file's first lines.
Logs read_log_file(LogSource& source, const LogOptions& options);

/// Benchmarks' tables and NCCL's debug output, in any mixture.
void read_text_log(LogSource& source, LogFile& file);

/// Whether an environment variable can change NCCL's speed. No other is kept: an environment may hold secrets.
bool is_tuning_variable(std::string_view name);

bool is_json_log(const LogSource& source);
void read_json_log(LogSource& source, LogFile& file);

/// The place in `source.head()` of the first line that names a column of sizes and a column of times.
std::optional<std::size_t> find_csv_heading(const LogSource& source, const LogOptions& options);
void read_csv_log(LogSource& source, LogFile& file);
/// The same for a table whose cells have bars between them.
bool is_drawn_table(std::string_view heading, const LogOptions& options);
void read_drawn_table(LogSource& table, const LogSource& whole_file, LogFile& file);
/// What a file that looks like a table lacks; empty for any other file.
std::string why_not_csv(const LogSource& source, const LogOptions& options);

}  // namespace ringside
