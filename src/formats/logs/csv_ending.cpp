// A file without a final line ending was either saved by hand, or cut off. If it was cut inside its last cell, "123.45"
// has become "12", and the run looks ten times as fast. Three things tell the two apart: how the cells above are
// written, the bandwidth in the row itself, and the rows of neighbouring sizes.

#include <algorithm>
#include <cmath>
#include <optional>

#include "formats/logs/csv_table.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// A number that lost a digit before its point is a tenth of the true one at most. Below this share of what is
/// expected, that explains it better than chance does.
constexpr double cut_share = 0.3;
constexpr double doubtful_share = 0.6;

/// How a number is written.
struct NumberForm {
  std::size_t decimals = 0;
  std::size_t exponent_length = 0;  // from the 'e' on; or that of a unit

  explicit NumberForm(std::string_view cell) {
    const std::size_t end = std::min(cell.find_first_not_of("0123456789."), cell.size());
    decimals = scan::after(cell.substr(0, end), ".").size();
    exponent_length = cell.size() - end;
  }
  bool operator==(const NumberForm&) const = default;
};

/// The last cell of a table, and those above it.
struct LastColumn {
  std::string cell;
  std::vector<std::string> above;

  LastColumn(const CsvTable& table, bool decimal_comma) {
    for (const CsvTable::Record& record : table.records)
      above.push_back(plain_csv_number(record.cells.back(), decimal_comma));
    cell = std::move(above.back());
    above.pop_back();
  }

  bool is_start_of_the_one_above() const {
    return !above.empty() && above.back().starts_with(cell) && std::ranges::count(above, cell) == 0;
  }
  /// The form of all cells above, if they are enough to show that a program printed them so.
  std::optional<NumberForm> fixed_form() const {
    constexpr std::size_t enough = 2;
    if (above.size() < enough) return std::nullopt;
    const NumberForm form(above.front());
    const bool same = std::ranges::all_of(above, [&](const std::string& one) { return NumberForm(one) == form; });
    return same && form.decimals > 0 ? std::optional(form) : std::nullopt;
  }
  /// Whether further characters could change the number by over a percent.
  bool may_lack_much() const {
    const NumberForm form(cell);
    if (form == fixed_form()) return false;
    if (form.exponent_length > 0) return is_digit(cell.back()) && form.exponent_length < std::size("e+00") - 1;
    if (!above.empty() && scan::has(lower(above.back()), "e")) return true;
    return form.decimals == 0 || to_number(cell).value_or(0) * std::pow(10, form.decimals) < 100;
  }
};

/// For so many bytes, on the line through the last two sizes. A time neither falls nor outgrows its size.
std::optional<double> seconds_by_trend(const std::vector<Row>& rows, std::uint64_t bytes) {
  const Row& last = rows.back();
  if (last.total_bytes == bytes) return last.seconds;
  if (last.total_bytes == 0) return std::nullopt;
  const double growth = static_cast<double>(bytes) / static_cast<double>(last.total_bytes);
  if (growth < 1) return last.seconds * growth;
  const auto before =
      std::find_if(rows.rbegin(), rows.rend(), [&](auto& row) { return row.total_bytes < last.total_bytes; });
  if (before == rows.rend()) return last.seconds * growth;
  const double slope = (last.seconds - before->seconds) / static_cast<double>(last.total_bytes - before->total_bytes);
  return std::clamp(last.seconds + slope * static_cast<double>(bytes - last.total_bytes), last.seconds,
                    last.seconds * growth);
}

std::optional<double> expected_seconds(const Row& row, const Run* own_run, std::span<const Run> runs) {
  if (own_run != nullptr) return seconds_by_trend(own_run->rows, row.total_bytes);
  // A table may have one row for each host or variant.
  if (runs.empty() || runs.back().rows.back().total_bytes != row.total_bytes) return std::nullopt;
  return runs.back().rows.back().seconds;
}

/// The time that follows from the bandwidth in the row itself, if the table has one with enough digits.
std::optional<double> seconds_by_own_bandwidth(const CsvTable& table, const Row& row) {
  constexpr double least_gbs = 0.1;
  const auto is_stated = [&](CsvRole role) {
    const int at = csv_column_of(table.columns, role);
    return at >= 0 && table.columns[at].unit >= 0 && !scan::leading_digits(table.records.back().cells[at]).empty();
  };
  // Without a column of its own, algbw was derived from busbw, or else from the time itself.
  const double of_time = static_cast<double>(row.total_bytes) / 1e9 / row.seconds;
  if (!(row.algbw_gbs > least_gbs) ||
      !(is_stated(CsvRole::algbw) || (is_stated(CsvRole::busbw) && row.algbw_gbs != of_time)))
    return std::nullopt;
  return static_cast<double>(row.total_bytes) / 1e9 / row.algbw_gbs.value_or(1);
}

/// The last cell's value as a share of what the rest of the table suggests.
std::optional<double> share_of_expected(const CsvTable& table, const Row& row, const Run* own_run,
                                        std::span<const Run> runs) {
  using enum CsvRole;
  const CsvRole role = table.columns.back().role;
  if (role == in_place_time) return row.in_place_seconds.value_or(row.seconds) / row.seconds;
  if (role == max_time) return row.max_seconds.value_or(row.seconds) / row.seconds;
  std::optional<double> seconds = role == time ? seconds_by_own_bandwidth(table, row) : std::nullopt;
  if (!seconds) seconds = expected_seconds(row, own_run, runs);
  return seconds > 0 ? std::optional(row.seconds / seconds.value_or(1)) : std::nullopt;
}

CsvEnding ending_of_time(const LastColumn& column, std::optional<double> share) {
  if (!column.may_lack_much()) return CsvEnding::whole;
  // A cut among the decimals takes away less than half.
  const bool has_decimals = NumberForm(column.cell).decimals > 0;
  if (column.fixed_form()) return share < doubtful_share && share ? CsvEnding::cut : CsvEnding::doubtful;
  if (!share) return has_decimals ? CsvEnding::whole : CsvEnding::doubtful;
  return *share < cut_share ? CsvEnding::cut : *share < doubtful_share ? CsvEnding::doubtful : CsvEnding::whole;
}

bool has_size(std::span<const Run> runs, std::uint64_t bytes) {
  return std::ranges::any_of(runs,
                             [&](const Run& run) { return std::ranges::count(run.rows, bytes, &Row::bytes) > 0; });
}

}  // namespace

CsvEnding ending_of_last_cell(const CsvTable& table, bool decimal_comma, const Row& row, const Run* own_run,
                              std::span<const Run> runs) {
  using enum CsvRole;
  const LastColumn column(table, decimal_comma);
  const CsvRole role = table.columns.back().role;
  const auto doubtful_if = [](bool doubt) { return doubt ? CsvEnding::doubtful : CsvEnding::whole; };
  if (role == time || role == in_place_time || role == max_time) {
    if (!scan::leading_digits(column.cell).empty() || column.cell.starts_with('.'))
      return ending_of_time(column, share_of_expected(table, row, own_run, runs));
    return doubtful_if(column.is_start_of_the_one_above());
  }
  // A bandwidth that is cut looks too low, which passes nothing. It only must not be taken for a fault of the machine.
  if (role == algbw || role == busbw) return doubtful_if(column.fixed_form() && NumberForm(column.cell).decimals == 0);
  if (role == bytes || role == total_bytes) {
    const bool rises = own_run != nullptr && own_run->rows.front().bytes <= own_run->rows.back().bytes;
    return doubtful_if(rises && row.bytes < own_run->rows.back().bytes && !has_size(runs, row.bytes));
  }
  if (role == status && !column.cell.empty() && !is_failed_status(column.cell) && is_failed_status(column.cell, true))
    return CsvEnding::doubtful;
  // The row would be lost to its run, or lose its count of wrong values.
  return doubtful_if((role <= label || role == wrong_values) && column.is_start_of_the_one_above());
}

}  // namespace ringside
