#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/logs/log_source.h"

namespace ringside {

/// Joins the lines that a terminal folded at its width. We know how a benchmark's heading, and nccl-tests' settings and
/// rows, must end, so a fold in one of those can be recognised, and it gives the terminal's width. From then on, every
/// line of exactly that width is joined with the next, until a longer line shows that the guess was wrong.
class LineJoiner {
 public:
  explicit LineJoiner(LogSource& source) : source_(source) {}

  /// As LogSource's. A joined line has the number of its first piece.
  bool next(std::string_view& line);
  std::int64_t line_number() const { return line_number_; }

 private:
  bool take(std::string_view& line);
  bool may_be_folded(std::string_view piece, std::string_view whole) const;
  /// Whether `piece` belongs to the joined line, whose last piece had this width.
  bool continues(std::size_t width, std::string_view piece);

  LogSource& source_;
  std::optional<std::string_view> ahead_;  // the source's last line, if it turned out to be one of its own
  std::string joined_;
  std::size_t longest_ = 0;  // of the lines so far
  bool folds_ = false;       // the terminal is known to be that wide
  std::int64_t line_number_ = 0;
};

}  // namespace ringside
