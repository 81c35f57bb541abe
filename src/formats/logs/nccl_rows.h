#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/table_reader.h"
#include "records/run.h"

namespace ringside {

/// What the cells of a table say about a collective that the log may not name.
struct TableClues {
  bool reduces = false;         // a row has an operator
  bool rooted = false;          // a row has a root of 0 or more
  bool blank_operator = false;  // the heading has a column for it, and the rows have nothing there
  bool counts_wrong = false;    // the table has "#wrong", as from 2022 on, and not "error"
  bool checked = false;         // out-of-place results were validated
  bool in_place_checked = false;
  std::optional<double> shares;  // size / (count x element size) in the largest row: 1, or the ranks if it is divided
  std::uint64_t largest_bytes = 0;
};

/// The bytes in one element of an nccl-tests type; 0 for any other word.
int nccl_type_bytes(std::string_view type);
/// Whether nccl-tests may print the word under "redop".
bool is_nccl_op(std::string_view word);
/// As Row::op has it: empty for "none".
std::string nccl_op_name(std::string_view word);

/// "2.22.3" from 22203; empty for a number that is no version.
std::string nccl_version_text(std::int64_t code);

/// Puts the rows of an nccl-tests table together. Other output may cut a row in up to three pieces.
class NcclRows {
 public:
  /// Whether the line names the columns.
  static bool is_heading(std::string_view line);
  /// Whether the line holds a size, a count and a type, perhaps after a prefix.
  static bool begins_row(std::string_view line);

  void read_heading(std::string_view line);
  void begin_row(std::string_view line, LogFile& file);
  /// False if the line is no further piece of the open row.
  bool continue_row(std::string_view line, LogFile& file);
  void end_row(LogFile& file);

  std::vector<Row> rows;
  TableClues clues;

 private:
  struct Layout {
    bool known = false;  // from a heading
    bool operator_column = false;
    bool root_column = false;
    bool host_time = false;   // -C 1
    bool choices = false;     // rccl-tests' algorithm, protocol and channels
    std::size_t width = 4;    // of the out-of-place group, and of the in-place one
    double time_unit = 1e-6;  // seconds
  };
  struct OpenRow {
    std::string line;  // its first piece
    std::int64_t line_number = 0;
    std::uint64_t bytes = 0;
    std::uint64_t count = 0;
    std::string type;
    std::string reduction;
    std::optional<std::int64_t> root;
    std::vector<std::string> cells;  // after the labels
  };

  void add_cells(std::string_view words);
  std::optional<double> seconds_in(const OpenRow& open, std::size_t first) const;
  void add_row(const OpenRow& open, LogFile& file);
  void add_clues(const OpenRow& open);

  Layout layout_;
  std::optional<OpenRow> open_;
};

}  // namespace ringside
