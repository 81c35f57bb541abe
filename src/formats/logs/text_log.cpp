// Reads a text log. Each line loses its launcher's prefixes and any NCCL debug output, and is then offered to the
// readers of the benchmarks' tables. What none of them takes is searched for fatal messages and for drawn tables. If
// several hosts' runs are interleaved, as under pdsh, the lines of each host are read apart.

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "formats/logs/drawn_tables.h"
#include "formats/logs/job_output.h"
#include "formats/logs/line_joiner.h"
#include "formats/logs/log_names.h"
#include "formats/logs/nccl_rows.h"
#include "formats/logs/scan.h"
#include "formats/logs/sources.h"

namespace ringside {
namespace {

constexpr std::int64_t most_table_lines = 5'000'000;
constexpr std::size_t most_interleaved_hosts = 20'000;
constexpr std::size_t look_ahead_bytes = 4 << 20;

constexpr std::array table_readers = {nccl_tests_reader, osu_reader, imb_reader, ringside_bench_reader};

enum class LineKind : std::uint8_t { debug, table, other };

/// The output of one job, or of several in a row.
class TextStream {
 public:
  TextStream(const LogOptions& options, const std::string& file_name)
      : file_{.options = options, .place = {file_name}}, job_(file_) {
    for (std::size_t at = 0; at < readers_.size(); ++at) readers_[at] = table_readers[at](file_);
    current_ = readers_.front().get();
  }

  LineKind take(std::string_view line, std::int64_t number) {
    file_.place.line = number;
    BareLine bare = without_prefixes(line, scratch_);
    const bool blank = bare.words.empty();
    job_.take_debug_output(bare);
    if (bare.words.empty()) return blank ? LineKind::other : LineKind::debug;
    const BareLine own = unknown_prefix_.without(bare);
    file_.launcher_rank = own.rank;
    if (!own.words.empty() && offer(own.words)) return LineKind::table;
    job_.take(line, bare);
    return LineKind::other;
  }

  /// Once `source` has given its last line.
  Logs finish(const LogSource& source) {
    const bool whole = file_.run_is_complete && !source.is_cut_inside_line();
    current_->finish();
    job_.finish();
    if (source.cut() && !whole && !file_.logs.runs.empty()) mark_as_cut(file_.logs.runs.back(), *source.cut());
    return std::move(file_.logs);
  }

 private:
  bool offer(std::string_view line) {
    if (current_->take(line)) return true;
    file_.previous_reader = current_;
    const auto taker = std::find_if(readers_.begin(), readers_.end(), [&](const std::unique_ptr<TableReader>& reader) {
      return reader.get() != current_ && reader->take(line);
    });
    TableReader* const unfinished = std::exchange(file_.previous_reader, nullptr);
    if (taker == readers_.end()) return false;
    if (unfinished != nullptr) unfinished->finish();
    current_ = taker->get();
    return true;
  }

  LogFile file_;
  JobOutput job_;
  std::array<std::unique_ptr<TableReader>, table_readers.size()> readers_;
  TableReader* current_ = nullptr;  // the last that took a line
  UnknownPrefix unknown_prefix_;
  std::string scratch_;
};

/// In one job, only its first rank prints these.
bool is_title_or_row(std::string_view line) {
  return scan::has_any(line, {"nThread", "# OSU ", "# Benchmarking ", "# ringside-bench"}) ||
         NcclRows::begins_row(line);
}

/// Reads into `ahead` until it is plain whether several hosts print tables of their own.
bool has_interleaved_runs(LineJoiner& lines, std::vector<NumberedLine>& ahead) {
  std::set<std::string> hosts;
  std::size_t bytes = 0;
  for (std::string_view line; hosts.size() < 2 && bytes < look_ahead_bytes && lines.next(line);) {
    ahead.push_back({std::string(line), lines.line_number()});
    bytes += line.size() + sizeof(NumberedLine);
    if (std::string host = host_in_prefix(line); !host.empty() && is_title_or_row(line)) hosts.insert(std::move(host));
  }
  return hosts.size() > 1;
}

/// A host that is named like those with runs, and printed nothing that is understood, has a dead run.
Logs logs_of_hosts(std::map<std::string, TextStream>& streams, const LogSource& source, const LogOptions& options) {
  Logs all;
  std::set<std::string> patterns;
  std::vector<std::string> silent;
  for (auto& [host, stream] : streams) {
    Logs logs = stream.finish(source);
    const bool of_launcher = host.starts_with("pdsh@") || host == "clush";
    if (!logs.runs.empty()) patterns.insert(without_numbers(host));
    if (logs.runs.empty() && logs.evidence.empty()) silent.push_back(host);
    for (std::vector<Run>* runs : {&logs.runs, &logs.evidence}) {
      for (Run& run : *runs) {
        if (run.hosts.empty() && !host.empty() && !of_launcher) run.hosts = {host};
      }
    }
    append(all, std::move(logs));
  }
  std::stable_sort(all.runs.begin(), all.runs.end(), [](auto& a, auto& b) { return a.place.line < b.place.line; });
  for (const std::string& host : silent) {
    if (!patterns.contains(without_numbers(host))) continue;
    all.runs.push_back(dead_run({source.name()}, text("{} printed no results, unlike the other hosts", host), options));
    all.runs.back().hosts = {host};
  }
  return all;
}

}  // namespace

void read_text_log(LogSource& source, LogFile& file) {
  LineJoiner lines(source);
  std::vector<NumberedLine> ahead;
  const bool interleaved = has_interleaved_runs(lines, ahead);

  std::map<std::string, TextStream> streams;
  const auto stream_of = [&](const std::string& host) -> TextStream& {
    return streams.try_emplace(host, file.options, source.name()).first->second;
  };
  TextStream& unnamed = stream_of("");
  DrawnTables drawn;
  std::int64_t table_lines = 0;
  const auto take = [&](std::string_view line, std::int64_t number) {
    const LineKind kind = (interleaved ? stream_of(host_in_prefix(line)) : unnamed).take(line, number);
    if (kind == LineKind::other && table_lines == 0) drawn.take(line, number);
    if (kind == LineKind::table && ++table_lines > most_table_lines) {
      throw InputError({source.name(), number},
                       text("the file's tables have more than the limit of {} lines", with_commas(most_table_lines)));
    }
    if (streams.size() > most_interleaved_hosts) {
      throw InputError({source.name(), number},
                       text("its lines come from more than the limit of {}", counted(most_interleaved_hosts, "host")));
    }
  };
  for (const NumberedLine& line : std::exchange(ahead, {})) take(line.words, line.number);
  for (std::string_view line; lines.next(line);) take(line, lines.line_number());

  file.logs = interleaved ? logs_of_hosts(streams, source, file.options) : unnamed.finish(source);
  // Beside a benchmark's own table, a drawn one only repeats it.
  if (table_lines == 0) drawn.read(source, file);
}

}  // namespace ringside
