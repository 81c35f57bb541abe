#include "formats/logs/logs.h"

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "core/code.h"
#include "formats/logs/scan.h"
#include "formats/logs/selection.h"
#include "formats/logs/sources.h"
#include "formats/plans/case_logs.h"
#include "formats/plans/manifest_file.h"

namespace ringside {
namespace {

/// A file in no format of ours, which a folder may hold.
class NotALog : public InputError {
  using InputError::InputError;
};

template <typename Item>
void move_to_end(std::vector<Item>& items, std::vector<Item>& more) {
  items.insert(items.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

Logs read_log_file(const std::string& path, const LogOptions& options) {
  LogSource source(path);
  const std::vector<std::string>& head = source.head();
  LogFile file{.options = options, .place = {source.name()}};
  if (!is_json_log(source) && is_csv_log(source, options)) {
    read_csv_log(source, file);
    file.drop_impossible_rows();
    file.doubt_inconsistent_rows();
    return std::move(file.logs);
  }
  if (is_json_log(source)) {
    read_json_log(source, file);
  } else if (head.empty() || !scan::has(head.front().substr(0, 16), std::string_view("\0", 1))) {
    read_text_log(source, file);
  }
  if (file.logs.runs.empty() && file.logs.evidence.empty()) {
    for (const Finding& note : file.logs.notes) {
      if (note.code == Code::benchmark_skipped)
        throw NotALog(note.evidence.front(), "no run can be read. " + note.message);
    }
    constexpr std::string_view expected =
        "expected the output of nccl-tests, rccl-tests, OSU, IMB, ringside-bench or NCCL_DEBUG, or results as CSV or "
        "JSON";
    const bool blank = std::all_of(head.begin(), head.end(), [](const auto& line) { return trim(line).empty(); });
    const std::string lack = is_json_log(source) ? "" : why_not_csv(source, options);
    if (!lack.empty()) throw NotALog({source.name(), 1}, lack);
    throw NotALog({source.name(), 1},
                  text("{}; {}", blank ? "the file is empty" : "this is no benchmark log", expected));
  }
  file.drop_impossible_rows();
  file.doubt_inconsistent_rows();
  select_runs(file.logs.runs, options);
  return std::move(file.logs);
}

std::vector<std::string> files_in_log_folder(const std::string& folder) {
  namespace fs = std::filesystem;
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, error), end; !error && at != end; at.increment(error)) {
    std::error_code ignored;
    if (at->path().filename().string().starts_with('.')) {
      at.disable_recursion_pending();
    } else if (at->is_regular_file(ignored)) {
      files.push_back(at->path().string());
    } else if (is_run_folder(at->path())) {
      files.push_back(at->path().string());
      at.disable_recursion_pending();
    }
  }
  if (error) throw InputError({folder}, text("cannot be listed: {}", error.message()));
  std::sort(files.begin(), files.end());
  return files;
}

Logs read_log_folder(const std::string& folder, const LogOptions& options) {
  if (is_run_folder(folder)) return read_run_folder(folder, options);
  Logs logs;
  Finding skipped{.code = Code::file_skipped};
  std::vector<std::string> names;
  std::string first_reason;
  bool any = false;
  for (const std::string& path : files_in_log_folder(folder)) {
    try {
      // A table in a README or a report is a quotation, not a further sample.
      if (path.ends_with(".md") || path.ends_with(".html")) throw NotALog({path}, "this is a document");
      append(logs, is_run_folder(path) ? read_run_folder(path, options) : read_log_file(path, options));
      any = true;
    } catch (const NotALog& error) {
      constexpr std::size_t most_named = 5;
      if (names.size() < most_named) names.push_back(std::filesystem::path(path).lexically_relative(folder).string());
      if (first_reason.empty() || path.ends_with(".csv")) first_reason = error.what();
      skipped.evidence.push_back({path});
    } catch (const InputError& error) {
      first_reason = error.what();
      logs.notes.push_back({Code::file_unreadable,
                            Severity::warning,
                            text("Skipped a file: {}.", error.what()),
                            "Repair it, or take it out of the folder.",
                            {{path}}});
    }
  }
  if (!any)
    throw InputError({folder}, "the folder holds no benchmark log" + (first_reason.empty() ? "" : "; " + first_reason));
  if (names.empty()) return logs;
  const std::size_t count = skipped.evidence.size();
  skipped.message = text("Skipped {} without benchmark results: {}{}.", counted(std::ssize(skipped.evidence), "file"),
                         join(names, ", "), count > names.size() ? text(" and {} more", count - names.size()) : "");
  logs.notes.push_back(std::move(skipped));
  return logs;
}

/// Many like logs get one note, with all their places.
std::vector<Finding> without_repeats(std::vector<Finding> notes) {
  std::vector<Finding> kept;
  std::map<std::string, std::size_t> numbers;
  for (Finding& note : notes) {
    const auto [found, fresh] = numbers.emplace(note.message, kept.size());
    if (fresh) {
      kept.push_back(std::move(note));
    } else {
      move_to_end(kept[found->second].evidence, note.evidence);
    }
  }
  return kept;
}

}  // namespace

LogSource::LogSource(const std::string& path) : reader_(path) {
  constexpr std::size_t most_lines = 40;
  constexpr std::size_t enough_bytes = 64 << 10;
  std::size_t bytes = 0;
  for (std::string_view line; head_.size() < most_lines && bytes < enough_bytes && reader_.next(line);)
    bytes += head_.emplace_back(line).size();
}

bool LogSource::next(std::string_view& line) {
  if (line_number_ < std::ssize(head_)) {
    line = head_[line_number_];
  } else if (!reader_.next(line)) {
    return false;
  }
  ++line_number_;
  return true;
}

Logs read_logs(const std::vector<std::string>& paths, const LogOptions& options) {
  Logs logs;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const bool folder = std::filesystem::is_directory(path, ignored);
    append(logs, folder ? read_log_folder(path, options) : read_log_file(path, options));
  }
  if (!paths.empty() && !options.where.empty() && logs.runs.empty() && logs.evidence.empty())
    throw InputError(text("nothing in {} matches {}", join(paths, ", "), describe_selection(options)));
  logs.notes = without_repeats(std::move(logs.notes));
  return logs;
}

void append(Logs& logs, Logs more) {
  move_to_end(logs.runs, more.runs);
  move_to_end(logs.evidence, more.evidence);
  move_to_end(logs.notes, more.notes);
}

void append_as_evidence(Logs& logs, Logs more) {
  move_to_end(logs.evidence, more.runs);
  more.runs.clear();
  append(logs, std::move(more));
}

}  // namespace ringside
