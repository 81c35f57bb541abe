#include "formats/logs/nccl_rows.h"

#include <array>
#include <cmath>
#include <utility>

#include "core/units.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

constexpr std::size_t most_prefix_words = 8;
constexpr std::size_t most_row_cells = 32;
constexpr std::size_t longest_row = 2000;
constexpr std::array<std::string_view, 7> nccl_operators = {"sum", "prod", "max", "min", "avg", "mulsum", "none"};

/// The line from its size on; empty if it holds no row.
std::string_view from_size_cell(std::string_view line) {
  for (std::size_t i = 0; i <= most_prefix_words && !line.empty(); ++i) {
    const std::string_view start = line;
    if (!scan::all_digits(scan::take_word(line))) continue;
    std::string_view rest = line;
    if (scan::all_digits(scan::take_word(rest)) && nccl_type_bytes(scan::take_word(rest)) > 0) return start;
  }
  return {};
}

/// rccl-tests marks an error beyond its threshold with an asterisk.
std::optional<double> cell_number(std::string_view cell) {
  if (cell.ends_with('*')) cell.remove_suffix(1);
  return to_number(cell);
}

/// A row of no bytes may have 0/0 for a bandwidth.
bool is_undefined_cell(std::string_view cell) { return cell == "nan" || cell == "-nan" || cell == "inf"; }

bool is_result_cell(std::string_view cell) {
  return cell_number(cell) || equal_ignoring_case(cell, "N/A") || is_undefined_cell(cell);
}

/// The cell at the start of a word that other output has run into, as in "0libfabric:".
std::string_view cell_fused_in(std::string_view word) {
  if (word.starts_with("N/A")) return "N/A";
  const std::string_view digits = scan::leading_digits(word);
  return digits.size() < word.size() && !scan::has(".,", word.substr(digits.size(), 1)) ? digits : "";
}

}  // namespace

int nccl_type_bytes(std::string_view type) {
  constexpr auto types = std::to_array<std::pair<std::string_view, int>>({{"float", 4},
                                                                          {"half", 2},
                                                                          {"bfloat16", 2},
                                                                          {"double", 8},
                                                                          {"int8", 1},
                                                                          {"uint8", 1},
                                                                          {"int32", 4},
                                                                          {"uint32", 4},
                                                                          {"int64", 8},
                                                                          {"uint64", 8},
                                                                          {"char", 1},
                                                                          {"int", 4},
                                                                          {"f8e4m3", 1},
                                                                          {"f8e5m2", 1},
                                                                          {"fp8_e4m3", 1},
                                                                          {"fp8_e5m2", 1},
                                                                          {"bf16", 2}});
  for (const auto& [name, bytes] : types) {
    if (equal_ignoring_case(type, name)) return bytes;
  }
  return 0;
}

bool is_nccl_op(std::string_view word) { return scan::is_one_of(lower(word), nccl_operators); }

std::string nccl_op_name(std::string_view word) { return equal_ignoring_case(word, "none") ? "" : lower(word); }

bool NcclRows::is_heading(std::string_view line) {
  if (line.size() > longest_row || !scan::has_any(line, {"busbw", "BUSBW", "Busbw"})) return false;
  const std::string lowered = lower(line);
  // A table that is drawn with bars or a box has no rows of ours.
  if (scan::has_any(scan::after(lowered, "type"), {"|", "\u2502", "\u2503"})) return false;
  const std::vector<std::string_view> names = split_blanks(lowered);
  return scan::is_one_of("type", names) && scan::is_one_of("algbw", names);
}

bool NcclRows::begins_row(std::string_view line) { return !from_size_cell(line).empty(); }

void NcclRows::read_heading(std::string_view line) {
  const std::string lowered = lower(line);
  const std::vector<std::string_view> names = split_blanks(lowered);
  const auto named = [&](std::string_view name) { return scan::is_one_of(name, names); };
  layout_ = {.known = true,
             .operator_column = named("redop") || named("op"),
             .root_column = named("root"),
             .host_time = named("cputime"),
             .choices = named("algo") && named("proto"),
             .time_unit = named("bytes") && named("n") ? 1e-3 : 1e-6};
  const auto first = std::find(names.begin(), names.end(), "algbw");
  const auto second = std::find(first + 1, names.end(), "algbw");
  if (second != names.end()) layout_.width = std::clamp<std::size_t>(second - first, 3, most_row_cells / 2);
  // Whoever pasted the table may have cut off all that follows the first bus bandwidth.
  if (second == names.end() && names.back() == "busbw") layout_.width = 3;
  clues.counts_wrong = named("#wrong");
}

void NcclRows::begin_row(std::string_view line, LogFile& file) {
  end_row(file);
  std::string_view rest = from_size_cell(line).substr(0, longest_row);
  OpenRow open{.line = std::string(rest), .line_number = file.place.line};
  const std::optional<std::int64_t> bytes = to_integer(scan::take_word(rest));
  const std::optional<std::int64_t> count = to_integer(scan::take_word(rest));
  if (!bytes || !count) return file.unreadable_row(line, "its size is too large");
  open.bytes = *bytes;
  open.count = *count;
  open.type = lower(scan::take_word(rest));
  if (is_nccl_op(scan::first_word(rest))) open.reduction = lower(scan::take_word(rest));

  // The results come in groups of four cells, so that without a heading, one cell more must be the root.
  const std::string_view next = scan::first_word(rest);
  const std::vector<std::string_view> words = split_blanks(rest);
  const std::size_t cells = std::find_if_not(words.begin(), words.end(), is_result_cell) - words.begin();
  if (layout_.known ? layout_.root_column : next.starts_with("-1") || (cells % 4 == 1 && scan::all_digits(next))) {
    open.root = next.starts_with("-1") ? -1 : to_integer(scan::leading_digits(next));
    if (open.root) scan::take_word(rest);
    if (open.root && !to_integer(next)) rest = {};
  }
  if (!layout_.known) {
    layout_.width = cells >= 16 ? 8 : 4;
    // "#wrong" is a whole number, whereas "error", which older layouts have in its place, is always like "0e+00".
    const std::vector<std::string_view> results = split_blanks(rest);
    clues.counts_wrong = clues.counts_wrong || open.root == -1 || open.reduction == "none" ||
                         (results.size() > 3 && scan::all_digits(results[3]));
  }
  open_ = std::move(open);
  add_cells(rest);
}

void NcclRows::add_cells(std::string_view words) {
  if (!open_) return;
  std::vector<std::string>& cells = open_->cells;
  for (const std::string_view word : split_blanks(words)) {
    if (cells.size() == most_row_cells) return;
    if (is_result_cell(word) || cells.size() >= 2 * layout_.width) {
      cells.emplace_back(word);
      continue;
    }
    if (cells.size() % layout_.width == layout_.width - 1 && !cell_fused_in(word).empty())
      cells.emplace_back(cell_fused_in(word));
    return;
  }
}

bool NcclRows::continue_row(std::string_view line, LogFile& file) {
  if (!open_ || line.size() > longest_row) return false;
  if (open_->cells.size() >= 2 * layout_.width || open_->cells.size() % layout_.width != 0) {
    end_row(file);
    return false;
  }
  // Debug output cuts a row only between its groups, so a further piece begins with a time and two bandwidths.
  std::string_view rest = line;
  for (int i = 0; i < 3; ++i) {
    const std::string_view cell = scan::take_word(rest);
    if (!is_result_cell(cell) || (i > 0 && scan::all_digits(cell) && cell.size() < 5)) return false;
  }
  add_cells(line);
  return true;
}

void NcclRows::end_row(LogFile& file) {
  if (const std::optional<OpenRow> open = std::exchange(open_, std::nullopt)) add_row(*open, file);
}

std::optional<double> NcclRows::seconds_in(const OpenRow& open, std::size_t first) const {
  if (open.cells.size() < first + std::min<std::size_t>(layout_.width, 4)) return std::nullopt;
  const double time = to_number(open.cells[first]).value_or(-1);
  const double algbw = to_number(open.cells[first + 1]).value_or(0);
  const std::optional<double> implied =
      algbw > 0 ? std::optional(static_cast<double>(open.bytes) / algbw / 1e9) : std::nullopt;
  if (layout_.host_time) return implied;
  if (time < 0) return std::nullopt;
  double seconds = time / std::round(1 / layout_.time_unit);
  if (!implied || seconds == 0) return seconds;
  const double ratio = *implied / seconds;
  // Only the bandwidth shows that a table without its heading is in milliseconds.
  if (!layout_.known && ratio > 900 && ratio < 2100) seconds *= 1000;
  // A time such as "2.9e+07" has only two digits, so a bandwidth above 1 GB/s gives a more precise one.
  return scan::has(open.cells[first], "e") && algbw >= 1 && std::abs(ratio - 1) < 0.05 ? *implied : seconds;
}

void NcclRows::add_row(const OpenRow& open, LogFile& file) {
  const std::optional<double> seconds = seconds_in(open, 0);
  const auto bandwidth = [&](std::size_t cell) { return to_number(open.cells[cell]); };
  if (!seconds || bandwidth(1).value_or(0) < 0 || bandwidth(2).value_or(0) < 0) {
    const bool hidden = layout_.host_time && open.cells.size() >= layout_.width;
    return file.unreadable_row(open.line,
                               hidden ? "it has the host's time (-C 1), and no bandwidth that would give the real one"
                                      : "expected a time, two bandwidths and a count of errors after its labels",
                               open.line_number);
  }
  const auto undefined = [&](std::size_t cell) {
    return open.bytes > 0 && cell < open.cells.size() && is_undefined_cell(open.cells[cell]);
  };
  if (undefined(1) || undefined(layout_.width))
    return file.unreadable_row(open.line, "a time or a bandwidth is not a finite number", open.line_number);
  Row row{.bytes = open.bytes,
          .total_bytes = open.bytes,
          .seconds = *seconds,
          .algbw_gbs = bandwidth(1),
          .busbw_gbs = bandwidth(2),
          .in_place_seconds = seconds_in(open, layout_.width),
          .line = open.line_number,
          .type = open.type,
          .op = nccl_op_name(open.reduction)};
  const Place place{file.place.file, open.line_number};
  for (const std::size_t cell : {std::size_t{3}, layout_.width + 3}) {
    if (layout_.width >= 4 && undefined(cell)) row.wrong_values = row.wrong_values.value_or(0) + 1;
    if (!clues.counts_wrong || layout_.width < 4 || cell >= open.cells.size()) continue;
    if (const std::optional<double> wrong = cell_number(open.cells[cell]))
      row.wrong_values = row.wrong_values.value_or(0) + static_cast<std::int64_t>(std::clamp(*wrong, 0.0, 1e18));
  }
  file.add_wrong_data(row, place);
  if (layout_.width == 8 && open.cells.size() >= 8) {
    if (const std::optional<double> least = to_number(open.cells[4])) row.min_seconds = *least / 1e6;
    if (const std::optional<double> most = to_number(open.cells[5])) row.max_seconds = *most / 1e6;
  }
  if (const std::size_t at = 2 * layout_.width; layout_.choices && open.cells.size() >= at + 3) {
    if (open.cells[at] != "N/A") row.algorithm = nccl_algorithm_name(open.cells[at]);
    if (open.cells[at + 1] != "N/A") row.protocol = nccl_protocol_name(open.cells[at + 1]);
    row.channels = static_cast<int>(std::clamp<std::int64_t>(to_integer(open.cells[at + 2]).value_or(0), 0, 1024));
  }
  file.facts.add(Topic::setting, "type", open.type, place);
  if (!row.op.empty()) file.facts.add(Topic::setting, "op", row.op, place);
  add_clues(open);
  rows.push_back(std::move(row));
}

void NcclRows::add_clues(const OpenRow& open) {
  const auto checked = [&](std::size_t cell) { return cell < open.cells.size() && cell_number(open.cells[cell]); };
  clues.reduces = !open.reduction.empty() && open.reduction != "none";
  clues.rooted = open.root >= 0;
  clues.blank_operator = open.reduction.empty() && (layout_.operator_column || open.root == -1);
  clues.checked = checked(3) && open.cells.size() > layout_.width + 3;
  clues.in_place_checked = checked(layout_.width + 3);
  if (open.count == 0 || open.bytes <= clues.largest_bytes) return;
  clues.largest_bytes = open.bytes;
  clues.shares = static_cast<double>(open.bytes) / static_cast<double>(open.count) / nccl_type_bytes(open.type);
}

}  // namespace ringside
