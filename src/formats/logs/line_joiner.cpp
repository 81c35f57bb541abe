#include "formats/logs/line_joiner.h"

#include <array>
#include <utility>

#include "formats/logs/fact_set.h"
#include "formats/logs/nccl_rows.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

constexpr std::size_t narrowest_terminal = 40;
constexpr std::size_t widest_terminal = 250;
/// Copying may drop the blanks at the end of a piece, and mail folds between words.
constexpr std::size_t most_dropped_blanks = 20;
/// A row has 11 to 13 cells, by the age of its layout.
constexpr std::size_t fewest_row_cells = 11;

bool is_debug_line(std::string_view line) { return scan::has(line, "NCCL INFO") || scan::has(line, "NCCL WARN"); }

bool is_nccl_heading_start(std::string_view line) { return scan::has(line, " count ") && scan::has(line, " type"); }

bool is_osu_or_imb_heading(std::string_view line) {
  return line.starts_with("# Size") || scan::has(line, "#repetitions");
}

bool ends_osu_or_imb_heading(std::string_view word) {
  constexpr auto endings = std::to_array<std::string_view>(
      {"(us)", "(%)", "(MB/s)", "Iterations", "Validation", "[usec]", "[%]", "/sec", "defects"});
  return std::any_of(endings.begin(), endings.end(), [&](auto ending) { return word.ends_with(ending); });
}

bool begins_own_line(std::string_view line, std::string_view before) {
  return line.empty() || line == "#" || line.starts_with("# ") || NcclRows::begins_row(line) ||
         (is_debug_line(line) && scan::has(before, "NCCL "));
}

/// Whether `rest` is recognisably what `start` lacks.
bool completes(std::string_view start, std::string_view rest) {
  const std::string whole = text("{}{}", start, rest);
  const std::vector<std::string_view> words = split_blanks(whole);
  if (trim(rest).empty() || words.size() < 2) return false;
  if (scan::has(start, "nThread")) {
    const bool last = scan::is_one_of(words[words.size() - 2], std::array{"validation:", "graph:", "unalign:"});
    return !scan::has(rest, "nThread") && (last || scan::has(rest, "iters:"));
  }
  if (is_osu_or_imb_heading(start)) return ends_osu_or_imb_heading(words.back()) && !is_osu_or_imb_heading(rest);
  if (is_nccl_heading_start(start))
    return scan::is_one_of(words.back(), std::array{"#wrong", "error", "busbw"}) && !is_nccl_heading_start(rest);
  // Otherwise it is a row. In the longest layout, its first piece may have up to 12 of the 13 cells.
  const std::size_t cells = split_blanks(start).size();
  return cells <= fewest_row_cells + 1 && rest.find_first_not_of("0123456789.e+-N/A ") == std::string_view::npos &&
         words.size() >= fewest_row_cells && (cells < fewest_row_cells || scan::has(rest, " "));
}

}  // namespace

bool LineJoiner::take(std::string_view& line) {
  if (!source_.next(line)) return false;
  if (line.size() > longest_) {
    longest_ = line.size();
    folds_ = false;
  }
  return true;
}

bool LineJoiner::may_be_folded(std::string_view piece, std::string_view whole) const {
  if (longest_ > widest_terminal || piece.size() < narrowest_terminal ||
      piece.size() + most_dropped_blanks < longest_ || whole.size() > FactSet::longest_value)
    return false;
  if (folds_ && piece.size() == longest_) return true;
  return !scan::has(whole, "NCCL") && (scan::has(whole, "nThread") || is_nccl_heading_start(whole) ||
                                       is_osu_or_imb_heading(whole) || NcclRows::begins_row(whole));
}

bool LineJoiner::continues(std::size_t width, std::string_view piece) {
  if (begins_own_line(piece, joined_)) return false;
  const bool full = width == longest_;
  if (full && folds_) return true;
  if (!full) joined_ += ' ';
  if (!completes(joined_, piece)) return false;
  folds_ = folds_ || full;
  return true;
}

bool LineJoiner::next(std::string_view& line) {
  if (ahead_) {
    line = *std::exchange(ahead_, std::nullopt);
  } else if (!take(line)) {
    return false;
  }
  line_number_ = source_.line_number();
  if (!may_be_folded(line, line)) return true;
  joined_ = line;
  std::string_view piece = line;
  do {
    const std::size_t width = piece.size();
    if (!take(piece)) break;
    if (!continues(width, piece)) {
      ahead_ = piece;
      break;
    }
    joined_ += piece;
  } while (may_be_folded(piece, joined_));
  line = joined_;
  return true;
}

}  // namespace ringside
