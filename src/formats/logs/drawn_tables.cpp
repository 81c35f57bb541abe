#include "formats/logs/drawn_tables.h"

#include <array>
#include <utility>

#include "formats/logs/csv_columns.h"
#include "formats/logs/scan.h"
#include "formats/logs/sources.h"

namespace ringside {
namespace {

constexpr std::size_t most_drawn_lines = 20'000;
constexpr std::size_t longest_drawn_line = 2000;
/// UTF-8's box-drawing characters begin with these bytes.
constexpr std::string_view box_drawing = "\xE2\x94";

/// With "|" for an upright of a box and "-" for its other parts, and without Markdown's emphasis.
std::string in_plain_bars(std::string_view line) {
  std::string plain;
  while (!line.empty()) {
    if (line.size() > 2 && line.starts_with(box_drawing)) {
      plain += line[2] == '\x82' || line[2] == '\x83' ? '|' : '-';
      line.remove_prefix(3);
      continue;
    }
    if (line.front() != '*' && line.front() != '`') plain += line.front();
    line.remove_prefix(1);
  }
  return plain;
}

std::string between_outer_bars(std::string line) {
  // Jira doubles the bars of a heading.
  if (line.starts_with("||"))
    line.erase(std::unique(line.begin(), line.end(), [](char a, char b) { return a == '|' && b == '|'; }), line.end());
  if (line.ends_with('|')) line.pop_back();
  if (line.starts_with('|')) line.erase(0, 1);
  return line;
}

bool is_rule(std::string_view line) { return line.find_first_not_of("|+-=: \t") == std::string_view::npos; }

bool begins_with_size_name(std::string_view line) {
  constexpr auto names = std::to_array<std::string_view>({"size", "bytes", "payload", "message"});
  return std::any_of(names.begin(), names.end(),
                     [&](std::string_view name) { return equal_ignoring_case(line.substr(0, name.size()), name); });
}

/// A word that follows one blank belongs to the cell before it if it is a unit, as in "time (us)" and "4 KiB".
std::vector<std::string> blank_separated_cells(std::string_view line, bool heading) {
  const bool aligned = scan::has(line, "  ");
  std::vector<std::string> cells;
  while (!line.empty()) {
    const bool near = !line.starts_with("  ");
    const std::string_view word = scan::take_word(line);
    if (word.empty()) break;
    const bool unit = heading ? aligned || word.front() == '(' || word.front() == '['
                              : !is_digit(word.front()) && csv_unit(std::string(word)) != 0;
    if (near && unit && !cells.empty()) {
      cells.back().append(" ").append(word);
    } else {
      cells.emplace_back(word);
    }
  }
  return cells;
}

}  // namespace

void DrawnTables::begin_table(Style style, std::string heading, std::int64_t number) {
  ++lines_;
  style_ = style;
  width_ = split(heading, '|').size();
  gap_ = Gap::none;
  tables_.push_back({{std::move(heading), number}});
}

bool DrawnTables::add_row(Style style, const std::string& cells, std::int64_t number) {
  if (style != style_) return false;
  if (gap_ != Gap::none) {
    const std::vector<std::string_view> all = split(cells, '|');
    const auto is_number = [](auto cell) { return !scan::leading_digits(cell).empty() && !scan::has(cell, ":"); };
    if (all.size() != width_ || std::count_if(all.begin(), all.end(), is_number) < 2) return false;
    // A sweep goes on with a larger size, whereas a table of something else begins anew.
    const auto size_in = [](std::string_view row) { return to_integer(scan::leading_digits(row)); };
    if (gap_ == Gap::heading && size_in(cells) <= size_in(tables_.back().back().words)) {
      style_ = Style::none;
      return false;
    }
  }
  ++lines_;
  gap_ = Gap::none;
  tables_.back().push_back({cells, number});
  return true;
}

void DrawnTables::take_blank_separated(std::string_view line, std::int64_t number) {
  const auto cells = [&](bool heading) { return join(blank_separated_cells(line, heading), "|"); };
  if (style_ == Style::blanks && is_digit(line.front()) && add_row(Style::blanks, cells(false), number)) return;
  gap_ = std::max(gap_, Gap::other);
  if (scan::has(line, ":")) return;  // a message, and no heading
  if (scan::skip(line, "#")) line = trim(line);
  if (begins_with_size_name(line)) return begin_table(Style::blanks, cells(true), number);
  if (style_ == Style::blanks && blank_separated_cells(line, true).size() == width_) gap_ = Gap::heading;
}

void DrawnTables::take(std::string_view line, std::int64_t number) {
  line = trim(line);
  if (line.empty()) gap_ = std::max(gap_, Gap::other);
  if (lines_ > most_drawn_lines || line.size() > longest_drawn_line || is_rule(line)) return;
  if (!scan::has(line, "|") && !scan::has(line, box_drawing)) return take_blank_separated(line, number);
  const std::string plain = in_plain_bars(line);
  if (is_rule(plain)) return;
  std::string cells = between_outer_bars(plain);
  if (!add_row(Style::bars, cells, number)) begin_table(Style::bars, std::move(cells), number);
}

void DrawnTables::read(const LogSource& source, LogFile& file) {
  for (std::vector<NumberedLine>& lines : tables_) {
    if (lines.size() < 2) continue;
    LogSource table(file.place.file, std::move(lines));
    if (!is_drawn_table(table.head().front(), file.options)) continue;
    if (lines_ > most_drawn_lines) {
      throw InputError({file.place.file}, text("its drawn tables have more than the limit of {}; save them as CSV",
                                               counted(most_drawn_lines, "line")));
    }
    read_drawn_table(table, source, file);
  }
}

}  // namespace ringside
