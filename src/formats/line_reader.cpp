#include "formats/line_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/text.h"
#include "core/units.h"
#include "formats/input/archive.h"

namespace ringside {
namespace {

constexpr std::size_t first_buffer_bytes = 16 << 10;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::unique_ptr<Input> open_text(const InputFile& file) {
  std::unique_ptr<Input> input = decompressed(open_input(file));
  if (is_archive(*input)) throw InputError({input->name()}, "this is an archive; expected a single file");
  return as_utf8(std::move(input));
}

}  // namespace

LineReader::LineReader(const InputFile& file) : LineReader(open_text(file)) {}

LineReader::LineReader(std::unique_ptr<Input> input)
    : name_(input->name()), input_(std::move(input)), buffer_(first_buffer_bytes, '\0') {
  read_more();
}

LineReader::LineReader(LineReader&&) noexcept = default;
LineReader::~LineReader() = default;

void LineReader::read_more() {
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  if (end_ >= longest_line) {
    throw InputError({name_, line_number_ + 1},
                     text("the line is longer than the limit of {}", format_bytes(longest_line)));
  }
  if (end_ > buffer_.size() / 2) buffer_.resize(buffer_.size() * 2);
  // A long line is searched again after each call, so each must fill the buffer, however little a pipe gives at once.
  while (end_ < buffer_.size() && !at_end_) {
    const std::size_t count = input_->read(buffer_.data() + end_, buffer_.size() - end_);
    at_end_ = count == 0;
    end_ += count;
  }
  const std::string_view filled(buffer_.data(), end_);
  next_return_ = std::min(filled.find('\r'), end_);
  next_newline_ = std::min(filled.find('\n'), end_);
}

bool LineReader::next(std::string_view& line) {
  // The usual line ends in LF, with no CR in sight and no byte-order mark.
  if (next_return_ == end_ && next_newline_ < begin_ && buffer_[begin_] != byte_order_mark[0]) {
    const char* const first = buffer_.data() + begin_;
    if (const void* const newline = std::memchr(first, '\n', end_ - begin_)) {
      line = {first, static_cast<const char*>(newline)};
      begin_ += line.size() + 1;
      ++line_number_;
      return true;
    }
  }
  std::size_t stop = 0;
  while (true) {
    const std::string_view filled(buffer_.data(), end_);
    if (next_return_ < begin_) next_return_ = std::min(filled.find('\r', begin_), end_);
    if (next_newline_ < begin_) next_newline_ = std::min(filled.find('\n', begin_), end_);
    stop = std::min(next_return_, next_newline_);
    // A CR at the end of the buffer may be half of a CRLF.
    if (at_end_ || stop + 1 < end_) break;
    read_more();
  }
  if (begin_ == end_) return false;
  line = {buffer_.data() + begin_, stop - begin_};
  line_is_ended_ = stop < end_;
  const bool crlf = stop == next_return_ && stop + 1 == next_newline_;
  begin_ = std::min(stop + (crlf ? 2 : 1), end_);
  // Not only on the first line: files are joined with cat.
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  ++line_number_;
  return true;
}

std::string read_text(const InputFile& file, std::size_t most_bytes) { return read_text(LineReader(file), most_bytes); }

std::string read_text(LineReader reader, std::size_t most_bytes) {
  std::string whole;
  for (std::string_view line; reader.next(line);) {
    if (whole.size() + line.size() > most_bytes) {
      throw InputError(reader.place(), text("the file is larger than the limit of {}", format_bytes(most_bytes)));
    }
    whole.append(line).push_back('\n');
  }
  return whole;
}

}  // namespace ringside
