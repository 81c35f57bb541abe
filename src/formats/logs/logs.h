#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/finding.h"
#include "formats/input/input_file.h"
#include "records/run.h"
#include "records/timeline.h"

namespace ringside {

struct LogOptions {
  // These supply what a file lacks; they never override what it states.
  std::optional<Collective> collective;
  std::optional<int> ranks;
  std::optional<int> nodes;

  std::map<std::string, std::string> columns;              // CSV: our name for a column, and the file's
  std::vector<std::pair<std::string, std::string>> where;  // a column or label, and a value to keep
};

/// What some files hold.
struct Logs {
  std::vector<Run> runs;
  /// Runs that count for their facts alone: debug output without a table, and debug runs whose timings aren't samples.
  std::vector<Run> evidence;
  /// Rows that could not be read, files that were skipped, collectives that were inferred.
  std::vector<Finding> notes;
  /// A training job's dumps and traces.
  Timeline job;
};

/// Each is a file, a folder, a tar or zip archive, or "-", and may be compressed. Throws an InputError for a named
/// file that is no log, and for a folder or archive without any.
Logs read_logs(const std::vector<InputFile>& files, const LogOptions& options = {});
/// Of the files, and of all in the folders; standard input counts as 0.
std::size_t bytes_to_read(const std::vector<InputFile>& files);
/// The error for a --where that selects no run.
[[noreturn]] void refuse_empty_selection(const std::vector<InputFile>& files, const LogOptions& options);

/// Moves the contents of `more` to the end of `logs`.
void append(Logs& logs, Logs more);
/// Likewise, but the runs of `more` become evidence.
void append_as_evidence(Logs& logs, Logs more);

}  // namespace ringside
