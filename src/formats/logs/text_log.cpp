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

  JobOutput job(file);
  std::int64_t table_lines = 0;
  std::string scratch;
  UnknownPrefix unknown_prefix;
  for (std::string_view line; source.next(line);) {
    file.place.line = source.line_number();
    BareLine bare = without_prefixes(line, scratch);
    job.take_debug_output(bare);
    if (bare.words.empty()) continue;
    const BareLine own = unknown_prefix.without(bare);
    file.launcher_rank = own.rank;
    if (!own.words.empty() && offer(own.words)) {
      if (++table_lines <= most_table_lines) continue;
      throw InputError(file.place,
                       text("the file's tables have more than the limit of {} lines", with_commas(most_table_lines)));
    }
    job.take(line, bare);
  }
  current->finish();
  job.finish();
}

}  // namespace ringside
