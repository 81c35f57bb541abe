#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/csv_columns.h"
#include "formats/logs/table_reader.h"

namespace ringside {

/// A heading and the selected records under it.
struct CsvTable {
  struct Record {
    std::vector<std::string> cells;  // one per column
    std::int64_t line = 0;
  };
  std::vector<CsvColumn> columns;
  std::vector<Record> records;
  Place place;  // of the heading
  char separator = ',';
  std::int64_t open_line = 0;  // as LogSource's
};

/// Per column, whether it tells runs apart. A column that follows the size, or a measurement, doesn't.
std::vector<bool> csv_run_columns(const CsvTable& table);

/// Whether the table's numbers are like "1.234,5". Where they leave that open, a comma gets a warning, and a
/// point that is in doubt an InputError.
bool has_decimal_commas(const CsvTable& table, LogFile& file);
/// With a decimal point, and without separators of thousands.
std::string plain_csv_number(std::string cell, bool decimal_comma);
/// Spreadsheets save what they show, such as 1.07E+09.
void warn_of_rounded_sizes(const CsvTable& table, LogFile& file);

enum class CsvEnding : std::uint8_t { whole, doubtful, cut };
/// Whether the last cell of the last record is all there, in a file without a final line ending. `row` was read from
/// that record, and `runs` from those before it. `own_run` is null if the row begins a run.
CsvEnding ending_of_last_cell(const CsvTable& table, bool decimal_comma, const Row& row, const Run* own_run,
                              std::span<const Run> runs);
/// Scripts' and Slurm's words for a failure, also with a reason after them: "FAILED (oom)", "CANCELLED by 0".
/// With `or_start`, their first letters count too.
bool is_failed_status(std::string_view cell, bool or_start = false);

/// Adds one run for each combination of keys and labels, and reports the records that can't be read.
void add_csv_runs(CsvTable table, LogFile& file);

}  // namespace ringside
