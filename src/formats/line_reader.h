#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "core/error.h"
#include "formats/input/input_file.h"

namespace ringside {

class Input;

/// Reads a text file line by line in constant memory. The file may be compressed or UTF-16, and "-" is standard input.
/// Lines may end in LF, CRLF, CR or nothing; a UTF-8 byte-order mark is dropped.
/// Throws an InputError for a file that can't be read, is cut off, is an archive or is beyond the limits.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{64} << 20;

  explicit LineReader(const InputFile& file);
  /// Of text that is UTF-8 already.
  explicit LineReader(std::unique_ptr<Input> input);
  LineReader(LineReader&&) noexcept;
  ~LineReader();

  /// Gives the next line without its ending, valid until the next call; false at the end of the file.
  bool next(std::string_view& line);

  const std::string& name() const { return name_; }
  /// Of the line last given.
  std::int64_t line_number() const { return line_number_; }
  Place place() const { return {name_, line_number_}; }
  /// Whether the line last given had an ending, which only the file's last may lack.
  bool line_is_ended() const { return line_is_ended_; }

 private:
  void read_more();

  std::string name_;
  std::unique_ptr<Input> input_;
  std::string buffer_;
  std::size_t begin_ = 0;        // of what has not been given yet
  std::size_t end_ = 0;          // of what has been read
  std::size_t next_return_ = 0;  // the first CR from begin_ on, or end_; likewise for LF
  std::size_t next_newline_ = 0;
  bool at_end_ = false;
  bool line_is_ended_ = true;
  std::int64_t line_number_ = 0;
};

/// The whole of a file as LineReader reads it, each line ended by LF. A file above `most_bytes` is refused.
std::string read_text(const InputFile& file, std::size_t most_bytes);
std::string read_text(LineReader reader, std::size_t most_bytes);

}  // namespace ringside
