// Hands a text log's lines to one TextStream, or to one for each host if separate runs are interleaved.

#include <map>
#include <set>
#include <utility>

#include "formats/logs/drawn_tables.h"
#include "formats/logs/log_names.h"
#include "formats/logs/nccl_rows.h"
#include "formats/logs/scan.h"
#include "formats/logs/sources.h"
#include "formats/logs/text_stream.h"
#include "formats/logs/unfolder.h"

namespace ringside {
namespace {

constexpr std::int64_t most_table_lines = 5'000'000;
constexpr std::size_t most_interleaved_hosts = 20'000;
constexpr std::size_t look_ahead_bytes = 4 << 20;

/// In one job, only its first rank prints these.
bool is_title_or_row(std::string_view line) {
  return scan::has(line, "nThread") || scan::has(line, "# OSU ") || scan::has(line, "# Benchmarking ") ||
         scan::has(line, "# ringside-bench") || NcclRows::begins_row(line);
}

/// Reads into `ahead` until it is plain whether several hosts print tables of their own.
bool has_interleaved_runs(Unfolder& lines, std::vector<NumberedLine>& ahead) {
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
  Unfolder lines(source);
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
  if (table_lines == 0) drawn.read(file);
}

}  // namespace ringside
