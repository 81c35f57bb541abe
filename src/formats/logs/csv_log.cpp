// Finds the tables in a CSV file.

#include <optional>
#include <utility>

#include "core/units.h"
#include "formats/logs/csv_table.h"
#include "formats/logs/nccl_rows.h"
#include "formats/logs/scan.h"
#include "formats/logs/selection.h"
#include "formats/logs/sources.h"

namespace ringside {
namespace {

constexpr std::size_t most_csv_columns = 256;
constexpr std::size_t most_csv_cells = 10'000'000;
constexpr std::size_t longest_csv_record = 64 << 10;

constexpr std::string_view csv_separators = ",;\t";

/// The line as a heading, split at its commonest separator; without columns if it can't be one.
CsvTable as_csv_heading(std::string_view line, const LogOptions& options,
                        std::string_view separators = csv_separators) {
  CsvTable table;
  if (line.size() > longest_csv_record) return table;
  std::vector<std::string> names;
  for (const char separator : separators) {
    std::vector<std::string> cells;
    // A benchmark's own table may have had its spaces turned into tabs. Only rccl-tests' CSV has "inplace".
    const bool of_benchmark = (scan::has(line, "#") || NcclRows::is_heading(line)) && !scan::has(line, "\tinplace\t");
    if (separator == '\t' && of_benchmark) continue;
    if (!split_csv(line, separator, cells) || cells.size() <= names.size()) continue;
    names = std::move(cells);
    table.separator = separator;
  }
  while (!names.empty() && names.back().empty()) names.pop_back();
  if (names.size() > 1 && names.size() <= most_csv_columns) table.columns = csv_columns(names, options.columns);
  return table;
}

bool has_csv_role(const CsvTable& table, CsvRole role) { return csv_column_of(table.columns, role) >= 0; }

bool has_csv_sizes(const CsvTable& table, const LogOptions& options) {
  return has_csv_role(table, CsvRole::bytes) || has_csv_role(table, CsvRole::total_bytes) ||
         options.collective == Collective::barrier;
}

bool has_csv_times(const CsvTable& table) {
  return has_csv_role(table, CsvRole::time) || has_csv_role(table, CsvRole::algbw) ||
         has_csv_role(table, CsvRole::busbw);
}

std::optional<CsvTable> csv_table_under(std::string_view line, const LogOptions& options, std::string_view separators) {
  CsvTable table = as_csv_heading(line, options, separators);
  if (!has_csv_sizes(table, options) || !has_csv_times(table)) return std::nullopt;
  return table;
}

std::vector<std::string> csv_names(const CsvTable& table) {
  std::vector<std::string> names;
  names.reserve(table.columns.size());
  for (const CsvColumn& column : table.columns) names.push_back(column.name);
  return names;
}

/// Says which column of --column the table lacks; empty if it has them all.
std::string unmapped_csv_column(const CsvTable& table, const LogOptions& options) {
  for (const auto& [ours, theirs] : options.columns) {
    if (csv_column_named(table.columns, theirs) < 0 && csv_column_named(table.columns, ours) < 0)
      return text("--column names {}, which is no column; {}", in_quotes(theirs), suggestion(theirs, csv_names(table)));
  }
  return "";
}

void check_csv_heading(const CsvTable& table, const LogOptions& options) {
  if (const std::string problem = unmapped_csv_column(table, options); !problem.empty())
    throw InputError(table.place, problem);
  for (int i = 0; i < std::ssize(table.columns); ++i) {
    const CsvColumn& column = table.columns[i];
    if (column.role == CsvRole::label && csv_column_named(table.columns, column.name) != i)
      throw InputError(table.place, text("two columns are named {}; expected each name once", in_quotes(column.name)));
  }
  for (const auto& [name, value] : options.where) {
    if (csv_column_named(table.columns, name) >= 0 || is_run_key(name)) continue;
    throw InputError(table.place, text("--where names {}, which is no column; {}", in_quotes(name),
                                       suggestion(name, csv_names(table))));
  }
}

/// Gives the next record, which goes on over the following lines while a quote is open.
bool next_csv_record(LogSource& source, char separator, std::string& record, CsvTable::Record& cells) {
  std::string_view line;
  if (!source.next(line)) return false;
  cells.line = source.line_number();
  const Place place{source.name(), cells.line};
  if (line.size() > longest_csv_record)
    throw InputError(place, text("the row is longer than the limit of {}", format_bytes(longest_csv_record)));
  record = line;
  constexpr int most_lines = 100;
  while (!split_csv(record, separator, cells.cells)) {
    if (source.line_number() - cells.line == most_lines || !source.next(line) ||
        record.size() + line.size() > longest_csv_record)
      throw InputError(place, "a quote opens here and is never closed");
    record.append(" ").append(line);
  }
  return true;
}

/// Joins a row of units such as "(B),,(us)" to the heading above it; false for any other row.
bool take_csv_units(CsvTable& table, const std::vector<std::string>& cells) {
  const auto is_unit = [](const std::string& cell) {
    return cell.empty() || cell == "#" || cell.ends_with(')') || cell.ends_with(']') || csv_unit(cell) != 0;
  };
  if (!table.records.empty() || !std::all_of(cells.begin(), cells.end(), is_unit)) return false;
  for (std::size_t i = 0; i < std::min(table.columns.size(), cells.size()); ++i) {
    if (table.columns[i].unit == 0) table.columns[i].unit = csv_unit(cells[i]);
  }
  return true;
}

void take_csv_record(CsvTable& table, CsvTable::Record record, std::string_view line, LogFile& file) {
  std::vector<std::string>& cells = record.cells;
  while (cells.size() > table.columns.size() && cells.back().empty()) cells.pop_back();
  if (cells.size() != table.columns.size()) {
    return file.unreadable_row(
        line, text("it has {}; expected the heading's {}", counted(std::ssize(cells), "cell"), table.columns.size()),
        record.line);
  }
  // --where on the collective or the ranks is applied to the runs, since options may supply those.
  const bool selected = is_selected(file.options, [&](const std::string& name) {
    return is_run_key(name) ? std::nullopt : std::optional(cells[csv_column_named(table.columns, name)]);
  });
  if (!selected) return;
  if ((table.records.size() + 1) * cells.size() > most_csv_cells)
    throw InputError(
        {file.place.file, record.line},
        text("the table has more than the limit of {} cells; select rows with --where", with_commas(most_csv_cells)));
  table.records.push_back(std::move(record));
}

/// `whole_file` is `source` itself, or the log that its lines were taken from.
void read_tables(LogSource& source, const LogSource& whole_file, std::string_view separators, LogFile& file) {
  file.rows_are_selected = true;
  std::optional<CsvTable> first;
  std::string line;
  for (std::string_view words; !first && source.next(words); line = words)
    first = csv_table_under(words, file.options, separators);
  if (!first) return;
  CsvTable table = std::move(*first);
  table.place = file.place = {source.name(), source.line_number()};
  check_csv_heading(table, file.options);

  std::string heading = line;
  bool has_rows = false;
  for (CsvTable::Record record; next_csv_record(source, table.separator, line, record); record = {}) {
    const auto none = [&](auto test) { return std::none_of(record.cells.begin(), record.cells.end(), test); };
    if (line == heading || none([](const std::string& cell) { return !cell.empty(); })) continue;
    const bool has_no_number = none([](const std::string& cell) { return !cell.empty() && is_digit(cell.front()); });
    if (has_no_number && take_csv_units(table, record.cells)) continue;
    if (std::optional<CsvTable> next = has_no_number ? csv_table_under(line, file.options, separators) : std::nullopt) {
      add_csv_runs(std::exchange(table, std::move(*next)), file);
      table.place = {source.name(), record.line};
      check_csv_heading(table, file.options);
      heading = line;
    } else if (!line.starts_with('#') || record.cells.size() == table.columns.size()) {
      has_rows = true;
      take_csv_record(table, std::move(record), line, file);
    }
  }
  table.open_line = whole_file.open_line();
  add_csv_runs(std::move(table), file);
  if (!has_rows) throw InputError(file.place, "the table has a heading and no rows");
  if (file.logs.runs.empty() && !file.logs.notes.empty()) {
    const Finding& note = file.logs.notes.front();
    throw InputError(note.evidence.front(), "no row can be read. " + note.message);
  }
  std::erase_if(file.logs.runs, [&](const Run& run) {
    return !is_selected(file.options, [&](const std::string& name) {
      return is_run_key(name) ? std::optional(value_in(run, name)) : std::nullopt;
    });
  });
}

}  // namespace

std::optional<std::size_t> find_csv_heading(const LogSource& source, const LogOptions& options) {
  for (std::size_t at = 0; at < source.head().size(); ++at) {
    if (csv_table_under(source.head()[at], options, csv_separators)) return at;
  }
  return std::nullopt;
}

void read_csv_log(LogSource& source, LogFile& file) { read_tables(source, source, csv_separators, file); }

bool is_drawn_table(std::string_view heading, const LogOptions& options) {
  return csv_table_under(heading, options, "|").has_value();
}

void read_drawn_table(LogSource& table, const LogSource& whole_file, LogFile& file) {
  read_tables(table, whole_file, "|", file);
}

std::string why_not_csv(const LogSource& source, const LogOptions& options) {
  for (const std::string& line : source.head()) {
    const CsvTable table = as_csv_heading(line, options);
    const bool sizes = has_csv_sizes(table, options);
    if (table.columns.empty() || !(sizes || has_csv_times(table) || scan::has(lower(source.name()), ".csv"))) continue;
    if (std::string problem = unmapped_csv_column(table, options); !problem.empty()) return problem;
    return text("the table has no column of {}; name one of {} with --column {}=NAME", sizes ? "times" : "sizes",
                in_quotes(join(csv_names(table), ", ")), sizes ? "time_us" : "bytes");
  }
  return "";
}

}  // namespace ringside
