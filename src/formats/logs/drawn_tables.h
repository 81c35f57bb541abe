#pragma once

#include <string_view>
#include <vector>

#include "formats/logs/log_file.h"
#include "formats/logs/log_source.h"

namespace ringside {

/// Sets aside the tables that are drawn in a text, with bars as in Markdown or with blanks, to be read as CSV.
class DrawnTables {
 public:
  /// Sees each line that no benchmark or library printed.
  void take(std::string_view line, std::int64_t number);
  /// Adds the runs of those tables that have sizes, and times or bandwidths.
  void read(LogFile& file);

 private:
  void add(std::string cells, std::int64_t number, bool begins_table);
  void take_blank_separated(std::string_view line, std::int64_t number);

  std::vector<std::vector<NumberedLine>> tables_;  // with a bar between cells, and none around them
  std::size_t lines_ = 0;
  bool in_bars_ = false;  // the last table may go on, and is drawn with bars
  bool in_blanks_ = false;
};

}  // namespace ringside
