#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

/// What a column of a CSV file holds.
enum class CsvRole : std::uint8_t {
  // Of a run.
  source,
  tool,
  collective,
  ranks,
  nodes,
  group,
  status,
  label,
  // Of a run where they were forced, and of a row where they were chosen.
  algorithm,
  protocol,
  channels,
  // Of a row; in a table that is not Ringside's or rccl-tests', of a run as well.
  type,
  op,
  // Of a row.
  bytes,
  total_bytes,
  time,
  algbw,
  busbw,
  in_place_time,
  min_time,
  max_time,
  first_call_time,
  ceiling_time,
  slowest_rank,
  wrong_values,
  bottleneck,
  method,
  quantity,  // some other time or rate: a setting or a measurement
  ignored,   // some other measurement
};

struct CsvColumn {
  std::string name;  // as the file has it
  CsvRole role = CsvRole::label;
  double unit = 0;  // in bytes, seconds or GB/s; 0 where the name has none
};

/// The columns of a heading, each role given to the best candidate. `mapping` is from our names to the file's; an entry
/// whose column is absent is left out.
std::vector<CsvColumn> csv_columns(const std::vector<std::string>& names,
                                   const std::map<std::string, std::string>& mapping);

/// The unit that a name ends with, as in CsvColumn.
double csv_unit(const std::string& name);

/// The column's number; -1 if no column has the role.
int csv_column_of(const std::vector<CsvColumn>& columns, CsvRole role);
int csv_column_named(const std::vector<CsvColumn>& columns, std::string_view name);

/// The cells of a record, trimmed and unquoted. False if the record ends inside quotes.
bool split_csv(std::string_view record, char separator, std::vector<std::string>& cells);

}  // namespace ringside
