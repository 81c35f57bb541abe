#include "formats/line_reader.h"

#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr std::size_t first_buffer_bytes = 16 << 10;
constexpr std::int64_t unchecked_expansion_bytes = 32 << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

}  // namespace

LineReader::LineReader(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rbe"), gzclose),
      buffer_(first_buffer_bytes, '\0') {
  if (!file_) throw InputError({name_}, text("cannot be opened: {}", std::strerror(errno)));
  read_more();
  const std::string_view start(buffer_.data(), end_);
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    throw InputError({name_, 1}, "the file is UTF-16 text; expected UTF-8, so save it again in that encoding");
  }
}

void LineReader::read_more() {
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= begin_;
  begin_ = 0;
  if (end_ >= longest_line) {
    throw InputError({name_, line_number_ + 1},
                     text("the line is longer than the limit of {}", format_bytes(longest_line)));
  }
  if (end_ > buffer_.size() / 2) buffer_.resize(buffer_.size() * 2);
  const int count = gzread(file_.get(), buffer_.data() + end_, static_cast<unsigned>(buffer_.size() - end_));
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) throw InputError({name_}, text("cannot be read: {}", std::strerror(errno)));
  if (status != Z_OK && count <= 0) throw InputError({name_, line_number_ + 1}, "the gzip data is damaged or cut off");
  at_end_ = count == 0;
  end_ += count;
  bytes_read_ += count;
  if (bytes_read_ > unchecked_expansion_bytes && gzdirect(file_.get()) == 0) {
    const std::int64_t packed = gzoffset(file_.get());
    if (packed > 0 && bytes_read_ > most_expansion * packed) {
      throw InputError({name_}, text("the gzip data expands more than the limit of {} times; unpack it first if that "
                                     "is intended",
                                     most_expansion));
    }
  }
  const std::string_view filled(buffer_.data(), end_);
  next_return_ = std::min(filled.find('\r'), end_);
  next_newline_ = std::min(filled.find('\n'), end_);
}

bool LineReader::next(std::string_view& line) {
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
  const bool crlf = stop == next_return_ && stop + 1 == next_newline_;
  begin_ = std::min(stop + (crlf ? 2 : 1), end_);
  // Not only on the first line: files are joined with cat.
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  ++line_number_;
  return true;
}

std::string read_text(const std::string& path, std::size_t most_bytes) {
  LineReader reader(path);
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
