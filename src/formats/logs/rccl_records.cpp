#include "formats/logs/rccl_records.h"

#include <utility>

namespace ringside {

void add_rccl_record(Run run, Row row, bool in_place, LogFile& file) {
  std::vector<Run>& runs = file.logs.runs;
  if (runs.empty() || runs.back().tool != run.tool || describe(runs.back()) != describe(run))
    runs.push_back(std::move(run));
  std::vector<Row>& rows = runs.back().rows;
  if (in_place) row.in_place_seconds = row.seconds;
  if (in_place && !rows.empty() && !rows.back().in_place_seconds && rows.back().bytes == row.bytes &&
      rows.back().type == row.type && rows.back().op == row.op) {
    Row both = std::move(rows.back());
    rows.pop_back();
    both.in_place_seconds = row.seconds;
    if (row.wrong_values) both.wrong_values = both.wrong_values.value_or(0) + *row.wrong_values;
    row = std::move(both);
  }
  add_checked_row(runs.back(), std::move(row));
}

}  // namespace ringside
