// Numbers as spreadsheets spell them.

#include <map>

#include "core/code.h"
#include "core/units.h"
#include "formats/logs/csv_table.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// Whether digits are grouped in threes by `mark`, as in "1,048,576.5".
bool is_grouped_by(std::string_view cell, char mark) {
  const std::string_view first = scan::leading_digits(cell);
  if (first.empty() || first.size() > 3 || first.front() == '0') return false;
  std::string_view rest = cell.substr(first.size());
  if (!rest.starts_with(mark)) return false;
  for (; scan::skip(rest, {&mark, 1}); rest.remove_prefix(3)) {
    if (scan::leading_digits(rest).size() != 3) return false;
  }
  return true;
}

/// The decimal mark that a cell proves, or 0. "12,500" proves none, unless it is a count of bytes.
char proven_decimal_mark(std::string_view cell, bool whole) {
  for (const auto& [mark, other] : {std::pair(',', '.'), std::pair('.', ',')}) {
    const auto marks = std::count(cell.begin(), cell.end(), mark);
    if (marks == 0) continue;
    if (!is_grouped_by(cell, mark)) return is_grouped_by(cell, other) || marks == 1 ? mark : '\0';
    if (whole || marks > 1 || cell.find(other) != std::string_view::npos) return other;
  }
  return 0;
}

/// Whether a record's time, read with a decimal point, would move its size faster than any link or memory can.
bool is_impossibly_fast(const CsvTable& table, const CsvTable::Record& record) {
  constexpr double most_bytes_per_second = 5e12;
  const auto number = [&](CsvRole role) {
    const int at = csv_column_of(table.columns, role);
    if (at < 0) return 0.0;
    const double unit = table.columns[at].unit;
    return to_number(record.cells[at]).value_or(0) * (role == CsvRole::bytes ? std::max(unit, 1.0) : unit);
  };
  return number(CsvRole::time) > 0 && number(CsvRole::bytes) > most_bytes_per_second * number(CsvRole::time);
}

/// For a table in which no cell proves a decimal mark. There "17.861" has decimals unless something speaks against it:
/// the semicolons of a locale that groups thousands with points, whole numbers in its column, or its speed.
void refuse_ambiguous_points(const CsvTable& table) {
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (table.columns[i].role < CsvRole::time || table.columns[i].role > CsvRole::ceiling_time) continue;
    const auto is_whole = [&](const CsvTable::Record& record) {
      return scan::all_digits(record.cells[i]) && record.cells[i] != "0";
    };
    const bool suspect = table.separator == ';' ||
                         (table.separator == '\t' && std::any_of(table.records.begin(), table.records.end(), is_whole));
    for (const CsvTable::Record& record : table.records) {
      const std::string& cell = record.cells[i];
      if (!is_grouped_by(cell, '.') || !(suspect || is_impossibly_fast(table, record))) continue;
      throw InputError({table.place.file, record.line},
                       text("{} is ambiguous: its point may mark decimals or thousands, and no other cell shows which. "
                            "Save the table without separators of thousands, or with more or fewer than three decimals",
                            in_quotes(cell)));
    }
  }
}

}  // namespace

bool has_decimal_commas(const CsvTable& table, LogFile& file) {
  std::map<char, int> votes;
  const CsvTable::Record* doubtful = nullptr;
  std::string_view example;
  bool points = false;
  for (const CsvTable::Record& record : table.records) {
    for (std::size_t i = 0; i < record.cells.size(); ++i) {
      const CsvColumn& column = table.columns[i];
      const std::string& cell = record.cells[i];
      if (column.role < CsvRole::bytes || column.role > CsvRole::ceiling_time || cell.empty() ||
          !is_digit(cell.front()))
        continue;
      const bool size = column.role < CsvRole::time;
      ++votes[proven_decimal_mark(cell, size && column.unit <= 1 && is_digit(cell.back()))];
      points = points || scan::has(cell, ".");
      if (doubtful != nullptr || !scan::has(cell, ",")) continue;
      doubtful = &record;
      example = cell;
    }
  }
  if (votes[','] != votes['.']) return votes[','] > votes['.'];
  if (votes['.'] == 0) refuse_ambiguous_points(table);
  if (doubtful == nullptr) return false;
  const bool commas = !points && table.separator == ';';
  file.note(Code::ambiguous_number, Severity::warning,
            text("The comma in {} may mark decimals or thousands; it was read as {}.", in_quotes(example),
                 commas ? "decimals" : "thousands"),
            "If that is wrong, save the table with decimal points and without separators of thousands.",
            {file.place.file, doubtful->line});
  return commas;
}

std::string plain_csv_number(std::string cell, bool decimal_comma) {
  for (const char mark : {decimal_comma ? '.' : ',', ' ', '\''}) {
    if (is_grouped_by(cell, mark)) std::erase(cell, mark);
  }
  if (decimal_comma) std::replace(cell.begin(), cell.end(), ',', '.');
  return cell;
}

void warn_of_rounded_sizes(const CsvTable& table, LogFile& file) {
  for (const CsvRole role : {CsvRole::total_bytes, CsvRole::bytes}) {
    const int at = csv_column_of(table.columns, role);
    if (at < 0) continue;
    for (const CsvTable::Record& record : table.records) {
      const std::string& cell = record.cells[at];
      const std::int64_t decimals = std::ssize(scan::before(cell, "E+")) - 2;
      if (decimals < 1 || decimals >= to_integer(scan::after(cell, "E+")).value_or(0)) continue;
      return file.note(
          Code::ambiguous_number, Severity::warning,
          text("A spreadsheet may have rounded the size {}, which then matches no other run's.", in_quotes(cell)),
          "Format the column as whole numbers, and save it again.", {file.place.file, record.line});
    }
  }
}

}  // namespace ringside
