#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/input/input.h"
#include "formats/line_reader.h"
#include "formats/logs/wrappers.h"

namespace ringside {

struct NumberedLine {
  std::string words;
  std::int64_t number = 0;
};

/// A log's lines as its programs printed them: without holes of NULs and without wrappers, and as far as they go if the
/// data is cut off. The first can be looked at before they are read, as standard input can't be opened twice.
class LogSource {
 public:
  /// `input` is no longer compressed. Binary data gives no lines.
  explicit LogSource(std::unique_ptr<Input> input);
  /// Of lines that were set aside.
  LogSource(std::string name, std::vector<NumberedLine> lines);
  LogSource(const LogSource&) = delete;
  LogSource& operator=(const LogSource&) = delete;

  const std::string& name() const { return name_; }
  const std::vector<std::string>& head() const { return head_; }
  /// A source of the first `count` lines of the head alone.
  LogSource first_lines(std::size_t count) const;
  /// As LineReader's, from the first line on.
  bool next(std::string_view& line);
  std::int64_t line_number() const { return line_number_; }

  bool is_binary() const { return !reader_ && head_.empty(); }
  /// Once the last line is read: how compressed data or an archive ended too soon, if it did.
  const std::optional<CutOff>& cut() const { return cut_; }
  /// Whether the cut fell inside a line.
  bool is_cut_inside_line() const { return cut_inside_line_; }
  /// Once the last line is read: its number if nothing closes its last word, such as a line ending or a quote; else 0.
  std::int64_t open_line() const { return open_line_; }

 private:
  bool read_line(std::string_view& line);

  std::string name_;
  std::optional<CutOff> cut_;
  bool cut_inside_line_ = false;
  std::int64_t open_line_ = 0;
  std::optional<LineReader> reader_;
  Unwrapper unwrapper_;
  std::vector<std::string> head_;
  std::vector<std::int64_t> head_numbers_;
  std::size_t head_given_ = 0;
  std::int64_t line_number_ = 0;
};

}  // namespace ringside
