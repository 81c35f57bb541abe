#include <array>
#include <utility>

#include "formats/logs/prefixes.h"
#include "formats/logs/scan.h"
#include "formats/logs/sources.h"

namespace ringside {
namespace {

constexpr std::int64_t most_table_lines = 5'000'000;

constexpr std::array table_readers = {
    nccl_tests_reader,
    osu_reader,
    imb_reader,
    ringside_bench_reader,
};

/// What launchers, shells and MPI print when a process dies. A job that was cancelled is only cut off.
constexpr auto crash_phrases = std::to_array<std::string_view>(
    {"Exited with exit code", "exited with non-zero status", "exited on signal", "Segmentation fault", "(core dumped)",
     "BAD TERMINATION", "MPI_ABORT was invoked", "Fatal error in ", "Out Of Memory", "oom-kill", "oom_kill"});

/// Notes nccl-tests' "HOST: Test NCCL failure FILE:LINE 'TEXT'" and its like, which any rank may print.
bool read_test_failure(std::string_view line, LogFile& file) {
  if (line.starts_with("NCCL failure ") || line.starts_with("Cuda failure ")) {
    file.facts.add(Topic::failure, "", line, file.place);
    return true;
  }
  const std::string_view front = scan::before(line, ": Test ");
  const std::string_view what = line.substr(std::min(front.size() + 2, line.size()));
  constexpr auto kinds = std::to_array<std::string_view>(
      {"Test NCCL failure", "Test CUDA failure", "Test HIP failure", "Test timeout", "Test failure"});
  if (std::none_of(kinds.begin(), kinds.end(), [&](auto kind) { return what.starts_with(kind); })) return false;
  // " .. HOST pid 7: Test failure FILE:LINE" only repeats a failure on its way up.
  const bool echo = what.starts_with("Test failure");
  if (!echo || !(file.facts.has(Topic::failure) || file.facts.has(Topic::wrong_data)))
    file.facts.add(Topic::failure, "", what, file.place, scan::last_word(scan::before(front, " pid ")));
  return true;
}

void read_crash(std::string_view line, LogFile& file) {
  if (file.run_is_complete || file.facts.has(Topic::failure)) return;
  if (std::any_of(crash_phrases.begin(), crash_phrases.end(), [&](auto part) { return scan::has(line, part); }))
    file.facts.add(Topic::failure, "", line, file.place);
}

/// Notes a job script's "+ export NCCL_ALGO=Ring".
void read_export(std::string_view line, LogFile& file) {
  while (scan::skip(line, "+")) line = trim(line);
  if (!scan::skip(line, "export ")) return;
  // Further words may be other variables, or a comment.
  std::string setting(scan::first_word(line).substr(0, FactSet::longest_value));
  std::erase_if(setting, [](char c) { return c == '\'' || c == '"'; });
  const std::string_view name = scan::before(setting, "=");
  if (name.size() < setting.size() && is_tuning_variable(name) && file.exports.size() < FactSet::most_facts_per_topic)
    file.exports[std::string(name)] = {std::string(scan::after(setting, "=")), file.place};
}

/// Debug output without a table.
void add_as_evidence(LogFile& file) {
  Run run = file.new_run("nccl-debug");
  run.place.line = 0;
  file.end_run(std::move(run));
  file.logs.evidence.push_back(std::move(file.logs.runs.back()));
  file.logs.runs.pop_back();
}

}  // namespace

bool is_tuning_variable(std::string_view name) {
  constexpr auto families = std::to_array<std::string_view>({"NCCL_", "RCCL_", "OFI_NCCL_", "FI_", "UCX_"});
  if (scan::has(name, "SECRET") || scan::has(name, "TOKEN") || scan::has(name, "PASSWORD")) return false;
  return std::any_of(families.begin(), families.end(), [&](auto family) { return name.starts_with(family); }) &&
         !name.starts_with("NCCL_DEBUG") && !name.starts_with("FI_LOG");
}

void read_text_log(LogSource& source, LogFile& file) {
  std::vector<std::unique_ptr<TableReader>> readers;
  readers.reserve(table_readers.size());
  for (const auto make : table_readers) readers.push_back(make(file));
  TableReader* current = readers.front().get();
  const auto offer = [&](std::string_view line) {
    if (current->take(line)) return true;
    for (const std::unique_ptr<TableReader>& reader : readers) {
      if (reader.get() == current || !reader->take(line)) continue;
      std::exchange(current, reader.get())->finish();
      return true;
    }
    return false;
  };

  bool has_debug_output = false;
  bool has_failed_test = false;
  std::int64_t table_lines = 0;
  std::string scratch;
  UnknownPrefix unknown_prefix;
  for (std::string_view line; source.next(line);) {
    file.place.line = source.line_number();
    BareLine bare = without_prefixes(line, scratch);
    if (file.debug.take(bare.words, file.place, file.facts)) has_debug_output = true;
    if (bare.words.empty()) continue;
    const BareLine own = unknown_prefix.without(bare);
    file.launcher_rank = own.rank;
    if (!own.words.empty() && offer(own.words)) {
      if (++table_lines <= most_table_lines) continue;
      throw InputError(file.place,
                       text("the file's tables have more than the limit of {} lines", with_commas(most_table_lines)));
    }
    if (read_test_failure(bare.words, file)) {
      has_failed_test = true;
    } else {
      read_crash(bare.words, file);
    }
    read_export(bare.words, file);
  }
  current->finish();
  if (!file.logs.runs.empty()) return;
  if (has_failed_test) {
    file.place.line = 0;
    file.end_run(file.new_run("nccl-tests"));
  } else if (has_debug_output) {
    add_as_evidence(file);
  }
}

}  // namespace ringside
