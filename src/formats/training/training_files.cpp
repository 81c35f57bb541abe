#include "formats/training/training_files.h"

#include "core/units.h"
#include "formats/logs/scan.h"

namespace ringside {

std::optional<TrainingFormat> training_format_of(Input& input) {
  using enum TrainingFormat;
  // Job scripts print a "Job summary" too.
  if (scan::has(input.peek(1 << 10), "Job summary") &&
      scan::has_any(input.peek(4 << 10), {"Communicators...", "per process  "}))
    return ras_text;
  const std::string_view start = trim(input.peek(1 << 10));
  const bool pickle = start.size() > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5;
  const std::size_t bracket = start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (!pickle && (bracket == std::string_view::npos || !scan::has("{[", start.substr(bracket, 1)))) return std::nullopt;

  const bool array = !pickle && start[bracket] == '[';
  const std::string_view head = input.peek(64 << 10);
  const auto has = [&](std::string_view key) {
    return scan::has(head, pickle ? std::string(key) : text("\"{}\"", key));
  };
  const bool of_dump = has("pg_config") || has("pg_status") || has("collective_seq_id");
  if (pickle) return of_dump || has("record_id") ? std::optional(pickled_dump) : std::nullopt;
  if (array) return has("ph") && has("cat") ? std::optional(kineto) : std::nullopt;
  if (has("distributedInfo") || has("deviceProperties") || (has("traceEvents") && has("cat"))) return kineto;
  if (of_dump) return json_dump;
  if (has("communicators") && has("nccl_version")) return ras_json;
  return has("coll_perf") || has("inspector_output_format_version") ? std::optional(inspector) : std::nullopt;
}

Timeline read_training_file(Input& input, TrainingFormat format) {
  using enum TrainingFormat;
  Timeline job;
  at_place({input.name()}, [&] {
    if (format == pickled_dump || format == json_dump)
      job.dumps.push_back(read_flight_recorder(input, format == pickled_dump));
    if (format == kineto) job.traces.push_back(read_kineto_trace(input));
    if (format == ras_text) job.ras_reports = read_ras_text(input);
    if (format == ras_json) job.ras_reports = read_ras_json(input);
    if (format == inspector) job.inspector_logs.push_back(read_inspector_log(input));
  });
  return job;
}

std::optional<int> rank_named_in(std::string_view path) {
  const std::string_view name = scan::file_name(path);
  std::string_view rest = name.substr(std::min(name.rfind("rank"), name.size()));
  scan::skip(rest, "rank");
  if (!scan::skip(rest, "-")) scan::skip(rest, "_");
  return scan::to_rank(scan::leading_digits(rest));
}

RankList rank_list_in(std::string_view words) {
  RankList ranks;
  int rank = -1;
  for (const char c : words) {
    if (is_digit(c)) {
      rank = 10 * std::max(rank, 0) + (c - '0');
    } else if (rank >= 0) {
      ranks.add(rank);
      rank = -1;
    }
    if (c == '.' || rank >= most_ranks || ranks.size() > most_ranks) return {};
  }
  return ranks;
}

}  // namespace ringside
