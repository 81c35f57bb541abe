#include <array>
#include <utility>

#include "formats/logs/job_output.h"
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

/// Debug output without a table.
void add_as_evidence(LogFile& file) {
  Run run = file.new_run("nccl-debug");
  run.place.line = 0;
  file.end_run(std::move(run));
  file.logs.evidence.push_back(std::move(file.logs.runs.back()));
  file.logs.runs.pop_back();
}

}  // namespace

void read_text_log(LogSource& source, LogFile& file) {
  std::vector<std::unique_ptr<TableReader>> readers;
  readers.reserve(table_readers.size());
  for (const auto make : table_readers) readers.push_back(make(file));
  TableReader* current = readers.front().get();
  const auto offer = [&](std::string_view line) {
    if (current->take(line)) return true;
    file.previous_reader = current;
    const auto taker = std::find_if(readers.begin(), readers.end(), [&](const std::unique_ptr<TableReader>& reader) {
      return reader.get() != current && reader->take(line);
    });
    TableReader* const unfinished = std::exchange(file.previous_reader, nullptr);
    if (taker == readers.end()) return false;
    if (unfinished != nullptr) unfinished->finish();
    current = taker->get();
    return true;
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
