#include "formats/logs/log_source.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <utility>

#include "core/units.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

/// Drops the NULs that log rotation and crashes leave, and ends quietly at a cut.
class SalvagedInput final : public Input {
 public:
  SalvagedInput(std::unique_ptr<Input> input, std::optional<CutOff>& cut)
      : Input(input->name()), input_(std::move(input)), cut_(cut) {}

 private:
  std::size_t fetch(char* bytes, std::size_t most) override {
    constexpr std::size_t most_nuls = std::size_t{4} << 30;
    while (nuls_ <= most_nuls) {
      std::size_t count = 0;
      try {
        count = input_->read(bytes, most);
      } catch (const CutOff& cut) {
        cut_ = cut;
      }
      if (std::memchr(bytes, 0, count) == nullptr) return count;
      // Comparing a block with itself, shifted by one, is the quick test for all zeros.
      const bool hole = bytes[0] == 0 && std::memcmp(bytes, bytes + 1, count - 1) == 0;
      const std::size_t kept = hole ? 0 : std::remove(bytes, bytes + count, '\0') - bytes;
      nuls_ += count - kept;
      if (kept > 0) return kept;
    }
    throw InputError({name()}, text("its NUL bytes exceed the limit of {}", format_bytes(most_nuls)));
  }

  std::unique_ptr<Input> input_;
  std::optional<CutOff>& cut_;
  std::size_t nuls_ = 0;
};

/// Programs, images and core files begin with NULs among control characters that no terminal is sent.
bool begins_binary(Input& input) {
  const std::string_view start = input.peek(256);
  return start.find('\0') != std::string_view::npos && std::any_of(start.begin(), start.end(), [](char c) {
           return c > 0 && (c < '\a' || (c > '\r' && c < '\x1b'));
         });
}

}  // namespace

LogSource::LogSource(std::unique_ptr<Input> input) : name_(input->name()) {
  input = as_utf8(std::move(input));
  if (begins_binary(*input)) return;
  reader_.emplace(std::make_unique<SalvagedInput>(std::move(input), cut_));
  constexpr std::size_t most_lines = 40;
  constexpr std::size_t enough_bytes = 64 << 10;
  std::size_t bytes = 0;
  for (std::string_view line; head_.size() < most_lines && bytes < enough_bytes && read_line(line);) {
    bytes += head_.emplace_back(line).size();
    head_numbers_.push_back(reader_->line_number());
  }
}

LogSource::LogSource(std::string name, std::vector<NumberedLine> lines) : name_(std::move(name)) {
  for (NumberedLine& line : lines) {
    head_.push_back(std::move(line.words));
    head_numbers_.push_back(line.number);
  }
}

LogSource LogSource::first_lines(std::size_t count) const {
  std::vector<NumberedLine> lines(count);
  for (std::size_t at = 0; at < count; ++at) lines[at] = {head_[at], head_numbers_[at]};
  return {name_, std::move(lines)};
}

bool LogSource::read_line(std::string_view& line) {
  while (reader_->next(line)) {
    if (cut_ && !reader_->line_is_ended() && !line.ends_with('}')) {
      cut_inside_line_ = true;
      // Half a number would pass for a whole one. JSON shows by its brackets what is whole.
      if (!scan::has(line, "}")) return false;
    }
    if (!reader_->line_is_ended() && !line.empty() &&
        (std::isalnum(static_cast<unsigned char>(line.back())) != 0 ||
         scan::has(".,;\t +-", line.substr(line.size() - 1))))
      open_line_ = reader_->line_number();
    if (unwrapper_.unwrap(line)) return true;
  }
  return unwrapper_.flush(line);
}

bool LogSource::next(std::string_view& line) {
  if (head_given_ < head_.size()) {
    line = head_[head_given_];
    line_number_ = head_numbers_[head_given_++];
    return true;
  }
  if (!reader_ || !read_line(line)) return false;
  line_number_ = reader_->line_number();
  return true;
}

}  // namespace ringside
