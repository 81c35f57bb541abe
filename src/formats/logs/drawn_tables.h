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
  void read(const LogSource& source, LogFile& file);

 private:
  enum class Style : std::uint8_t { none, bars, blanks };
  enum class Gap : std::uint8_t {
    none,
    other,    // blank lines or other output
    heading,  // a line of as many words as the table has columns, which may head another table
  };

  void begin_table(Style style, std::string heading, std::int64_t number);
  /// False if the cells are no row of the last table. After a gap, only a row of its width is.
  bool add_row(Style style, const std::string& cells, std::int64_t number);
  void take_blank_separated(std::string_view line, std::int64_t number);

  std::vector<std::vector<NumberedLine>> tables_;  // with a bar between cells, and none around them
  std::size_t lines_ = 0;
  // Of the last table.
  Style style_ = Style::none;  // none once it has certainly ended
  std::size_t width_ = 0;      // in cells
  Gap gap_ = Gap::none;        // since its last line
};

}  // namespace ringside
