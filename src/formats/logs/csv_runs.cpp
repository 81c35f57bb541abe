// Makes runs and rows of a table's cells.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "core/code.h"
#include "core/units.h"
#include "formats/logs/csv_table.h"
#include "formats/logs/nccl_rows.h"
#include "formats/logs/scan.h"
#include "records/date.h"

namespace ringside {
namespace {

/// Whether a column beside `status` says that the job failed. "validation" and "check" may be 0 for switched off.
bool is_failed_outcome(std::string_view column, std::string_view cell) {
  const std::string name = without_separators(column);
  if (scan::is_one_of(name, {"passed", "pass", "success", "succeeded", "ok", "valid", "correct"}))
    return is_failed_status(cell) || scan::is_one_of(lower(cell), {"false", "no", "n", "0"});
  if (scan::is_one_of(name, {"errors", "nerrors", "numerrors", "errorcount", "mismatches", "failed", "failures",
                             "exitcode", "exitstatus", "returncode", "rc"}))
    return cell.find_first_of("123456789") != std::string_view::npos || scan::is_one_of(lower(cell), {"true", "yes"});
  return scan::has_any(name, {"status", "state", "result", "outcome", "verdict", "valid", "verif", "check", "error"}) &&
         is_failed_status(cell);
}

/// Reads the cells of one record. Throws InputErrors without a place.
class CsvCells {
 public:
  CsvCells(const CsvTable& table, const CsvTable::Record& record, bool decimal_comma)
      : columns_(table.columns), cells_(record.cells), decimal_comma_(decimal_comma) {}

  std::string words(CsvRole role) const {
    const int at = csv_column_of(columns_, role);
    return at < 0 ? "" : cells_[at];
  }

  /// In bytes, seconds or GB/s. Nothing for an absent column or a cell such as "N/A". `with_unit` reads "12 us".
  std::optional<double> number_at(int at, double (*with_unit)(std::string_view) = nullptr) const {
    if (at < 0) return std::nullopt;
    const std::string cell = plain_csv_number(cells_[at], decimal_comma_);
    if (scan::is_one_of(lower(cell), {"", "-", "n/a", "na", "null", "nan"})) return std::nullopt;
    const CsvColumn& column = columns_[at];
    const std::optional<double> number = to_number(cell);
    if (!number && with_unit != nullptr && is_digit(cell.front())) return with_unit(cell);
    if (!number || *number < 0)
      throw InputError(text("{} is {}; expected a number of 0 or more", column.name, in_quotes(cells_[at])));
    // Dividing by 1e6 gives the same double as the text readers get; multiplying by 1e-6 would not.
    if (column.unit > 0 && column.unit <= 1e-3) return *number / std::round(1 / column.unit);
    return *number * (column.unit > 0 ? column.unit : 1);
  }

  std::optional<int> count(CsvRole role, int least) const { return count_at(csv_column_of(columns_, role), least); }

  std::optional<int> count_at(int at, int least) const {
    const std::optional<double> number = number_at(at);
    if (number && (*number < least || *number > most_ranks || *number != std::floor(*number))) {
      throw InputError(text("{} is {}; expected a whole number from {} to {}", columns_[at].name, in_quotes(cells_[at]),
                            least, with_commas(most_ranks)));
    }
    return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
  }

  std::optional<std::uint64_t> size(CsvRole role) const {
    const int at = csv_column_of(columns_, role);
    const auto bytes = number_at(at, [](std::string_view cell) { return static_cast<double>(parse_size(cell)); });
    if (!bytes) return std::nullopt;
    if (*bytes > 0x1p60 || (columns_[at].unit <= 1 && *bytes != std::floor(*bytes)))
      throw InputError(text("{} is {}; expected a whole number of bytes", columns_[at].name, in_quotes(cells_[at])));
    return static_cast<std::uint64_t>(std::llround(*bytes));
  }

  std::optional<double> seconds(CsvRole role) const {
    const int at = csv_column_of(columns_, role);
    if (at >= 0 && columns_[at].unit == 0 && to_number(plain_csv_number(cells_[at], decimal_comma_)))
      return std::nullopt;
    return number_at(at, parse_seconds);
  }

  std::optional<double> gbs(CsvRole role) const {
    const int at = csv_column_of(columns_, role);
    if (at >= 0 && columns_[at].unit < 0) return std::nullopt;
    return number_at(at, [](std::string_view cell) { return parse_bandwidth(cell) / 1e9; });
  }

  bool has_failed_outcome() const {
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      if (columns_[at].role == CsvRole::label && is_failed_outcome(columns_[at].name, cells_[at])) return true;
    }
    return false;
  }

  std::optional<std::int64_t> wrong_values() const {
    std::optional<std::int64_t> sum;
    for (int at = 0; at < std::ssize(columns_); ++at) {
      if (columns_[at].role != CsvRole::wrong_values) continue;
      if (const std::optional<double> wrong = number_at(at))
        sum = sum.value_or(0) + std::llround(std::min(*wrong, 1e15));
    }
    return sum;
  }

 private:
  const std::vector<CsvColumn>& columns_;
  const std::vector<std::string>& cells_;
  bool decimal_comma_;
};

/// A column of times without a unit gets it from the algorithm bandwidth.
void infer_time_unit(CsvTable& table, bool decimal_comma) {
  const int at = csv_column_of(table.columns, CsvRole::time);
  if (at < 0 || table.columns[at].unit != 0) return;
  bool lacks_unit = false;
  for (const CsvTable::Record& record : table.records) {
    const CsvCells cells(table, record, decimal_comma);
    const auto number = [&](CsvRole role) {
      const int column = csv_column_of(table.columns, role);
      const double unit = column >= 0 && table.columns[column].unit > 0 ? table.columns[column].unit : 1;
      return unit * to_number(plain_csv_number(cells.words(role), decimal_comma)).value_or(0);
    };
    lacks_unit = lacks_unit || number(CsvRole::time) > 0;
    if (number(CsvRole::time) <= 0 || number(CsvRole::algbw) < 0.1) continue;
    const double bytes = std::max(number(CsvRole::total_bytes), number(CsvRole::bytes));
    const double implied = bytes / number(CsvRole::algbw) / 1e9 / number(CsvRole::time);
    for (const double unit : {1.0, 1e-3, 1e-6, 1e-9}) {
      if (std::abs(implied / unit - 1) < 0.1) table.columns[at].unit = unit;
    }
    if (table.columns[at].unit != 0) return;
  }
  if (!lacks_unit) return;
  const std::string& name = table.columns[at].name;
  throw InputError(table.place,
                   text("the column {} has no unit; expected one in its name, or give it as in --column {}",
                        in_quotes(name), in_quotes("time_us=" + name)));
}

/// Tables call it "op", "test", "benchmark" and more, so it is known by its cells.
void find_collective_column(CsvTable& table) {
  if (csv_column_of(table.columns, CsvRole::collective) >= 0) return;
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const auto names_one = [&](const CsvTable::Record& record) { return find_collective(record.cells[i]).has_value(); };
    if (table.columns[i].role != CsvRole::label || !std::all_of(table.records.begin(), table.records.end(), names_one))
      continue;
    table.columns[i].role = CsvRole::collective;
    return;
  }
}

/// A column named "type" or "op" may hold anything, so its cells must be those of nccl-tests.
void find_type_and_op_columns(CsvTable& table) {
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    CsvColumn& column = table.columns[i];
    if (column.role != CsvRole::label) continue;
    const auto holds = [&](auto test) {
      return std::all_of(table.records.begin(), table.records.end(),
                         [&](const auto& record) { return record.cells[i].empty() || test(record.cells[i]); });
    };
    const std::string name = without_separators(column.name);
    if (scan::is_one_of(name, {"type", "dtype", "datatype"}) && holds(nccl_type_bytes)) column.role = CsvRole::type;
    if (scan::is_one_of(name, {"op", "redop"}) && holds(is_nccl_op)) column.role = CsvRole::op;
  }
}

Run csv_run(const CsvTable& table, const CsvCells& cells, LogFile& file) {
  const std::string tool = cells.words(CsvRole::tool);
  Run run = file.new_run(tool.empty() ? "csv" : tool);
  set_collective(run, cells.words(CsvRole::collective));
  if (const std::optional<int> ranks = cells.count(CsvRole::ranks, 1)) run.ranks = ranks;
  if (const std::optional<int> nodes = cells.count(CsvRole::nodes, 1)) run.nodes = nodes;
  if (!cells.words(CsvRole::group).empty()) run.group = cells.words(CsvRole::group);
  for (const CsvRole role : {CsvRole::source, CsvRole::status}) {
    const std::string cell = lower(cells.words(role));
    if (cell == "predicted") {
      run.source = Source::predicted;
    } else if (is_failed_status(cell)) {
      run.status = RunStatus::failed;
    } else if (cell == "truncated" || cell == "incomplete") {
      run.status = RunStatus::truncated;
    } else if (!cell.empty() && cell != "measured" && cell != "ok") {
      run.labels[table.columns[csv_column_of(table.columns, role)].name] = cells.words(role);
    }
  }
  if (cells.has_failed_outcome()) run.status = RunStatus::failed;
  return run;
}

Row csv_row(const CsvCells& cells, const Run& run) {
  const std::optional<std::uint64_t> total = cells.size(CsvRole::total_bytes);
  const std::optional<std::uint64_t> bytes = cells.size(CsvRole::bytes);
  if (!total && !bytes && run.collective != Collective::barrier) throw InputError("expected a size");
  Row row{.bytes = bytes.value_or(total.value_or(0)), .total_bytes = total.value_or(bytes.value_or(0))};
  row.algbw_gbs = cells.gbs(CsvRole::algbw);
  row.busbw_gbs = cells.gbs(CsvRole::busbw);
  const double factor = run.collective && run.ranks ? bus_factor(*run.collective, *run.ranks) : -1;
  if (!row.algbw_gbs && row.busbw_gbs && factor > 0) row.algbw_gbs = *row.busbw_gbs / factor;

  const double gigabytes = static_cast<double>(row.total_bytes) / 1e9;
  const std::optional<double> seconds = cells.seconds(CsvRole::time);
  if (!seconds && row.algbw_gbs.value_or(0) == 0)
    throw InputError(row.busbw_gbs > 0 ? "busbw gives a time only with --collective and --ranks" : "expected a time");
  row.seconds = seconds ? *seconds : gigabytes / row.algbw_gbs.value_or(1);
  if (!row.algbw_gbs && row.seconds > 0) row.algbw_gbs = gigabytes / row.seconds;
  if (!row.busbw_gbs && row.algbw_gbs && factor >= 0) row.busbw_gbs = *row.algbw_gbs * factor;

  row.in_place_seconds = cells.seconds(CsvRole::in_place_time);
  row.min_seconds = cells.seconds(CsvRole::min_time);
  row.max_seconds = cells.seconds(CsvRole::max_time);
  row.first_call_seconds = cells.seconds(CsvRole::first_call_time);
  row.ceiling_seconds = cells.seconds(CsvRole::ceiling_time);
  row.slowest_rank = cells.count(CsvRole::slowest_rank, 0);
  row.wrong_values = cells.wrong_values();
  const auto choice = [&](CsvRole role) { return lower(cells.words(role)) == "auto" ? "" : cells.words(role); };
  const std::string algorithm = choice(CsvRole::algorithm);
  row.algorithm = run.source == Source::predicted ? algorithm : lower(algorithm);
  row.protocol = nccl_protocol_name(choice(CsvRole::protocol));
  row.channels = static_cast<int>(std::clamp(to_number(choice(CsvRole::channels)).value_or(0), 0.0, 1024.0));
  row.type = lower(cells.words(CsvRole::type));
  row.op = nccl_op_name(cells.words(CsvRole::op));
  row.bottleneck.words = cells.words(CsvRole::bottleneck);
  row.method = cells.words(CsvRole::method);
  return row;
}

/// `name` is in lower case, and matches "gpusPerRank" as well as "GPUs per rank".
int rccl_column(const CsvTable& table, std::string_view name) {
  for (int at = 0; at < std::ssize(table.columns); ++at) {
    if (without_separators(table.columns[at].name) == name) return at;
  }
  return -1;
}

bool is_rccl_table(const CsvTable& table) {
  return rccl_column(table, "inplace") >= 0 &&
         (rccl_column(table, "gpusperrank") >= 0 || rccl_column(table, "numcycle") >= 0);
}

/// rccl-tests' CSV has an out-of-place and an in-place record for each size, in microseconds. Its ranks are processes.
void add_rccl_runs(CsvTable& table, bool decimal_comma, LogFile& file) {
  if (const int at = csv_column_of(table.columns, CsvRole::time); at >= 0 && table.columns[at].unit == 0)
    table.columns[at].unit = 1e-6;
  const int each_at = rccl_column(table, "gpusperrank");
  const int gpus_at = rccl_column(table, "gpus");
  const int in_place_at = rccl_column(table, "inplace");
  for (const CsvTable::Record& record : table.records) {
    const CsvCells cells(table, record, decimal_comma);
    try {
      Run run = csv_run(table, cells, file);
      run.tool = "rccl-tests";
      if (const std::optional<int> processes = cells.count(CsvRole::ranks, 1)) {
        const int each = cells.count_at(each_at, 1).value_or(1);
        if (each > most_ranks / *processes) throw InputError(text("expected at most {}", counted(most_ranks, "GPU")));
        run.ranks = *processes * each;
      }
      // A build without MPI has this instead.
      if (const std::optional<int> gpus = cells.count_at(gpus_at, 1)) {
        run.ranks = gpus;
        run.nodes = 1;
      }
      Row row = csv_row(cells, run);
      row.line = run.place.line = record.line;
      file.add_rccl_record(std::move(run), std::move(row), cells.count_at(in_place_at, 0) == 1);
    } catch (const InputError& error) {
      file.unreadable_row(join(record.cells, {&table.separator, 1}), error.what(), record.line);
    }
  }
}

/// Ringside writes a run's hosts and date after the columns of its rows, and its labels before them.
void restore_hosts_and_date(const CsvTable& table, Run& run) {
  const int total_column = csv_column_of(table.columns, CsvRole::total_bytes);
  if (total_column < 0 || csv_column_of(table.columns, CsvRole::source) < 0) return;
  const auto take = [&](const char* name) {
    if (csv_column_named(table.columns, name) < total_column) return std::string();
    const auto label = run.labels.extract(name);
    return label ? label.mapped() : std::string();
  };
  const std::string hosts = take("hosts");
  for (const std::string_view host : split_blanks(hosts)) run.hosts.emplace_back(host);
  if (const std::string date = take("date"); !date.empty())
    run.facts.push_back({Topic::note, date_note, date, run.place});
}

/// Gives the run its labels, and returns what tells it from the table's other runs.
std::string label_csv_run(const CsvTable& table, const CsvTable::Record& record, const std::vector<bool>& run_columns,
                          Run& run) {
  std::string key = text("{} {} {}", describe(run), name_of(run.status), run.tool);
  for (std::size_t i = 0; i < run_columns.size(); ++i) {
    const CsvColumn& column = table.columns[i];
    if (!run_columns[i] || record.cells[i].empty()) continue;
    if (column.role > CsvRole::label && column.role < CsvRole::bytes && lower(record.cells[i]) == "auto") continue;
    // Ringside writes label_algorithm beside the algorithm of each row.
    std::string_view name = column.name;
    scan::skip(name, "label_");
    if (column.role >= CsvRole::label) run.labels.try_emplace(std::string(name), record.cells[i]);
    if (column.role == CsvRole::source) key += lower(record.cells[i]);
  }
  for (const auto& [label, value] : run.labels) key += text("\n{}={}", label, value);
  return key;
}

void doubt_last_cell(const CsvTable& table, LogFile& file) {
  const CsvTable::Record& record = table.records.back();
  file.note(Code::ambiguous_number, Severity::warning,
            text("The file has no final line ending, and the other rows don't show whether its last cell, {}, is whole "
                 "or cut off.",
                 in_quotes(record.cells.back())),
            "If it is whole, end the line. Otherwise copy the file again.", {table.place.file, record.line});
}

}  // namespace

bool is_failed_status(std::string_view cell, bool or_start) {
  constexpr auto failures = std::to_array<std::string_view>(
      {"fail",      "failed",   "failure",    "error",       "timeout",  "timedout", "crash",
       "crashed",   "aborted",  "killed",     "cancelled",   "canceled", "oom",      "outofmemory",
       "nodefail",  "hang",     "hung",       "invalid",     "mismatch", "wrong",    "corrupt",
       "corrupted", "segfault", "terminated", "interrupted", "preempted"});
  const std::string word = without_separators(cell.substr(0, std::min(cell.find_first_of("(:"), cell.find(" by "))));
  return std::ranges::any_of(failures, [&](auto one) { return or_start ? one.starts_with(word) : one == word; });
}

void add_csv_runs(CsvTable table, LogFile& file) {
  const bool decimal_comma = has_decimal_commas(table, file);
  warn_of_rounded_sizes(table, file);
  find_collective_column(table);
  find_type_and_op_columns(table);
  if (is_rccl_table(table)) return add_rccl_runs(table, decimal_comma, file);
  infer_time_unit(table, decimal_comma);
  const std::vector<bool> run_columns = csv_run_columns(table);
  std::map<std::string, std::size_t> run_numbers;
  for (const CsvTable::Record& record : table.records) {
    const CsvCells cells(table, record, decimal_comma);
    try {
      Run run = csv_run(table, cells, file);
      Row row = csv_row(cells, run);
      row.line = run.place.line = record.line;
      const std::string key = label_csv_run(table, record, run_columns, run);
      if (record.line == table.open_line) {
        const auto own = run_numbers.find(key);
        const CsvEnding ending =
            ending_of_last_cell(table, decimal_comma, row,
                                own == run_numbers.end() ? nullptr : &file.logs.runs[own->second], file.logs.runs);
        if (ending == CsvEnding::cut) throw InputError("the file is cut off in its last cell");
        if (ending == CsvEnding::doubtful) doubt_last_cell(table, file);
      }
      const auto [number, fresh] = run_numbers.try_emplace(key, file.logs.runs.size());
      if (fresh) restore_hosts_and_date(table, file.logs.runs.emplace_back(std::move(run)));
      add_checked_row(file.logs.runs[number->second], std::move(row));
    } catch (const InputError& error) {
      file.unreadable_row(join(record.cells, {&table.separator, 1}), error.what(), record.line);
    }
  }
  if (!run_numbers.empty()) file.ask_for_collective(file.logs.runs.back());
}

}  // namespace ringside
