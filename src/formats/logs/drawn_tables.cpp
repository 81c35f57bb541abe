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

void DrawnTables::add(std::string cells, std::int64_t number, bool begins_table) {
  if (++lines_ > most_drawn_lines) return;
  if (begins_table) tables_.emplace_back();
  tables_.back().push_back({std::move(cells), number});
}

void DrawnTables::take_blank_separated(std::string_view line, std::int64_t number) {
  if (in_blanks_ && is_digit(line.front())) return add(join(blank_separated_cells(line, false), "|"), number, false);
  in_blanks_ = false;
  if (scan::skip(line, "#")) line = trim(line);
  if (!begins_with_size_name(line)) return;
  in_blanks_ = true;
  add(join(blank_separated_cells(line, true), "|"), number, true);
}

void DrawnTables::take(std::string_view line, std::int64_t number) {
  line = trim(line);
  if (line.empty()) in_bars_ = in_blanks_ = false;
  if (lines_ > most_drawn_lines || line.size() > longest_drawn_line || is_rule(line)) return;
  if (!scan::has(line, "|") && !scan::has(line, box_drawing)) {
    in_bars_ = false;
    return take_blank_separated(line, number);
  }
  in_blanks_ = false;
  if (std::string plain = in_plain_bars(line); !is_rule(plain))
    add(between_outer_bars(std::move(plain)), number, !std::exchange(in_bars_, true));
}

void DrawnTables::read(LogFile& file) {
  for (std::vector<NumberedLine>& lines : tables_) {
    if (lines.size() < 2) continue;
    LogSource table(file.place.file, std::move(lines));
    if (!is_drawn_table(table.head().front(), file.options)) continue;
    if (lines_ > most_drawn_lines) {
      throw InputError({file.place.file}, text("its drawn tables have more than the limit of {}; save them as CSV",
                                               counted(most_drawn_lines, "line")));
    }
    read_drawn_table(table, file);
  }
}

}  // namespace ringside
