#include "records/run.h"

#include <utility>

#include "core/text.h"

namespace ringside {

std::string_view name_of(RunStatus status) {
  if (status == RunStatus::ok) return "ok";
  return status == RunStatus::failed ? "failed" : "truncated";
}

std::string collective_name(const Run& run) {
  return run.collective ? text("{}{}", run.nonblocking ? "i" : "", name_of(*run.collective)) : "";
}

std::string describe(const Run& run) {
  std::string words = run.collective ? collective_name(run) : "an unnamed collective";
  if (run.ranks) words += " on " + counted(*run.ranks, "rank");
  if (run.nodes) words += (run.ranks ? ", " : " on ") + counted(*run.nodes, "node");
  if (run.group != "world") words += ", group " + run.group;
  return words;
}

Row make_row(Collective collective, int ranks, std::uint64_t total_bytes, double seconds) {
  Row row{.bytes = total_bytes, .total_bytes = total_bytes, .seconds = seconds};
  if (seconds > 0) {
    row.algbw_gbs = static_cast<double>(total_bytes) / seconds / 1e9;
    row.busbw_gbs = *row.algbw_gbs * bus_factor(collective, ranks);
  }
  return row;
}

std::vector<Row> in_place_rows(const std::vector<Row>& rows) {
  std::vector<Row> in_place;
  for (Row row : rows) {
    const double seconds = std::exchange(row.in_place_seconds, std::nullopt).value_or(0);
    if (!(seconds > 0 && row.seconds > 0)) continue;
    if (row.algbw_gbs) *row.algbw_gbs *= row.seconds / seconds;
    if (row.busbw_gbs) *row.busbw_gbs *= row.seconds / seconds;
    row.seconds = seconds;
    in_place.push_back(std::move(row));
  }
  return in_place;
}

Row make_row_from_share(const Run& run, std::uint64_t bytes, double seconds) {
  if (!run.collective) return {.bytes = bytes, .total_bytes = bytes, .seconds = seconds};
  const bool summed = size_is_sum_of_blocks(*run.collective);
  const int ranks = run.ranks.value_or(1);
  Row row = make_row(*run.collective, ranks, summed ? bytes * ranks : bytes, seconds);
  row.bytes = bytes;
  if (!run.ranks && summed) row.algbw_gbs.reset();
  if (!run.ranks && (summed || run.collective == Collective::allreduce)) row.busbw_gbs.reset();
  return row;
}

}  // namespace ringside
