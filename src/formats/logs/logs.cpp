// From paths to runs. A folder or an archive is read file by file (log_folder.cpp). A file is decompressed, and its
// first bytes and lines choose its reader: that of a training job's files (training/), of JSON (json_log.cpp), of CSV
// (csv_log.cpp), or else of text (text_log.cpp). Whatever is lost on the way must show in a run's status or in a note,
// or the rest would pass for the whole.

#include "formats/logs/logs.h"

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "core/code.h"
#include "core/parallel.h"
#include "core/text.h"
#include "formats/input/archive.h"
#include "formats/logs/log_folder.h"
#include "formats/logs/scan.h"
#include "formats/logs/selection.h"
#include "formats/logs/sources.h"
#include "formats/training/training_files.h"

namespace ringside {
namespace {

template <typename Item>
void move_to_end(std::vector<Item>& items, std::vector<Item>& more) {
  items.insert(items.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

/// Such an option only fills a gap. Whoever gives one that no run has expected a job of another size.
void note_unused_count(const char* option, std::optional<int> given, std::optional<int> Run::* count, Logs& logs) {
  const auto differs = [&](const Run& run) {
    // A job that was split into groups has the scale of one of them.
    return run.group == "world" && !run.hosts.empty() && (run.*count).has_value() && run.*count != given;
  };
  if (!given || logs.runs.empty() || !std::all_of(logs.runs.begin(), logs.runs.end(), differs)) return;
  const Run& first = logs.runs.front();
  logs.notes.push_back({Code::scale_differs,
                        Severity::warning,
                        text("{} is {}, but the log says {}.", option, *given, (first.*count).value_or(0)),
                        "See whether the job got all that it asked for. If it did, leave the option out.",
                        {first.place}});
}

[[noreturn]] void refuse_file_without_runs(const LogSource& source, const LogFile& file) {
  using enum FolderFile::Kind;
  if (source.cut()) throw CutOff(*source.cut());
  for (const Finding& note : file.logs.notes) {
    if (note.code == Code::benchmark_skipped)
      throw NotALog(note.evidence.front(), "no run can be read. " + note.message, stray);
  }
  const Place place{source.name(), 1};
  if (const std::string reason = is_json_log(source) ? "" : why_not_csv(source, file.options); !reason.empty())
    throw NotALog(place, reason, unknown);
  constexpr std::string_view expected =
      "expected the output of nccl-tests, rccl-tests, OSU, IMB, ringside-bench or NCCL_DEBUG, results as CSV or JSON, "
      "or a training job's errors, dumps or traces";
  const std::vector<std::string>& head = source.head();
  const bool blank =
      !source.is_binary() && std::all_of(head.begin(), head.end(), [](const auto& line) { return trim(line).empty(); });
  throw NotALog(place, text("{}; {}", blank ? "the file is empty" : "this is no benchmark log", expected),
                blank ? empty : unknown);
}

/// CSV and rccl-tests' records have no footer that could show them to be whole. Other JSON is, once its brackets close.
void mark_records_as_cut(const LogSource& source, std::vector<Run>& runs) {
  const bool json = is_json_log(source);
  for (Run& run : runs) {
    if (!json || (&run == &runs.back() && (run.tool == "rccl-tests" || source.is_cut_inside_line())))
      mark_as_cut(run, *source.cut());
  }
}

/// A job's standard error is not buffered, so the line that tells of its death may stand above the CSV that it printed.
/// So may a benchmark's own table. A header without rows is only a comment on the CSV.
void read_text_above_csv(LogSource above, LogFile& file) {
  LogFile text_file{.options = file.options, .place = {above.name()}};
  read_text_log(above, text_file);
  Logs& logs = text_file.logs;
  const auto says_nothing = [](const Run& run) { return run.rows.empty() && run.status != RunStatus::failed; };
  std::erase_if(logs.runs, says_nothing);
  std::erase_if(logs.evidence, says_nothing);
  select_runs(logs.runs, file.options);
  if (!logs.runs.empty() || !logs.evidence.empty()) append(file.logs, std::move(logs));
}

Logs read_log_path(const InputFile& file, const LogOptions& options) {
  std::error_code ignored;
  if (!file.contents && std::filesystem::is_directory(file.name, ignored)) return read_log_folder(file.name, options);
  std::unique_ptr<Input> input = decompressed(open_input(file));
  if (is_archive(*input)) return read_log_archive(std::move(input), options);
  if (const std::optional<TrainingFormat> format = training_format_of(*input))
    return {.job = read_training_file(*input, *format)};
  LogSource source(std::move(input));
  return read_log_file(source, options);
}

/// Many similar logs get one note, with all their places.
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

Logs read_log_file(LogSource& source, const LogOptions& options) {
  LogFile file{.options = options, .place = {source.name()}};
  const bool json = is_json_log(source);
  if (json) {
    read_json_log(source, file);
  } else if (const std::optional<std::size_t> heading = find_csv_heading(source, options)) {
    read_csv_log(source, file);
    if (*heading > 0) read_text_above_csv(source.first_lines(*heading), file);
  } else {
    read_text_log(source, file);
  }
  std::vector<Run>& runs = file.logs.runs;
  // The rows of a table are selected as they are read, and may all have been left out.
  if (!file.rows_are_selected && runs.empty() && file.logs.evidence.empty()) refuse_file_without_runs(source, file);
  if (source.cut() && (json || file.rows_are_selected)) mark_records_as_cut(source, runs);
  if (source.cut() && runs.empty()) file.logs.notes.push_back(unreadable_file(source.name(), source.cut()->what()));
  file.drop_impossible_rows();
  file.warn_of_inconsistent_rows();
  if (!file.rows_are_selected) select_runs(runs, options);
  return std::move(file.logs);
}

Logs read_logs(const std::vector<InputFile>& files, const LogOptions& options) {
  Logs logs;
  std::vector<Logs> parts(files.size());
  parallel_for(files.size(), [&](std::size_t at) { parts[at] = read_log_path(files[at], options); });
  for (Logs& part : parts) append(logs, std::move(part));
  if (!files.empty() && !options.where.empty() && logs.runs.empty() && logs.evidence.empty())
    refuse_empty_selection(files, options);
  note_unused_count("--ranks", options.ranks, &Run::ranks, logs);
  note_unused_count("--nodes", options.nodes, &Run::nodes, logs);
  logs.notes = without_repeats(std::move(logs.notes));
  return logs;
}

std::size_t bytes_to_read(const std::vector<InputFile>& files) {
  std::size_t bytes = 0;
  for (const InputFile& file : files) {
    std::error_code error;
    if (file.contents) continue;
    const std::size_t size = std::filesystem::file_size(file.name, error);
    bytes += error ? 0 : size;
    if (!std::filesystem::is_directory(file.name, error)) continue;
    const std::vector<std::string> paths = files_in_log_folder(file.name);
    bytes += bytes_to_read({paths.begin(), paths.end()});
  }
  return bytes;
}

void refuse_empty_selection(const std::vector<InputFile>& files, const LogOptions& options) {
  std::string names;
  for (const InputFile& file : files) names += (names.empty() ? "" : ", ") + file.name;
  throw InputError(text("nothing in {} matches {}", names, describe_selection(options)));
}

void append(Logs& logs, Logs more) {
  move_to_end(logs.runs, more.runs);
  move_to_end(logs.evidence, more.evidence);
  move_to_end(logs.notes, more.notes);
  move_to_end(logs.job.dumps, more.job.dumps);
  move_to_end(logs.job.traces, more.job.traces);
  move_to_end(logs.job.ras_reports, more.job.ras_reports);
  move_to_end(logs.job.inspector_logs, more.job.inspector_logs);
}

void append_as_evidence(Logs& logs, Logs more) {
  move_to_end(logs.evidence, more.runs);
  more.runs.clear();
  append(logs, std::move(more));
}

}  // namespace ringside
