#include "core/trace.h"

#include <bit>

// An action is packed as base-128 numbers: its verb, a mask of the fields that aren't zero, and those fields.

namespace ringside {
namespace {

std::uint64_t zigzag(std::int64_t number) {
  return (static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63);
}

std::int64_t unzigzag(std::uint64_t code) {
  return static_cast<std::int64_t>(code >> 1) ^ -static_cast<std::int64_t>(code & 1);
}

/// Round numbers have their zero bytes last in a double; reversed, they pack short.
std::uint64_t reversed(std::uint64_t bits) { return __builtin_bswap64(bits); }

}  // namespace

void Program::put(std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) bytes_.push_back(static_cast<std::uint8_t>(number | 0x80));
  bytes_.push_back(static_cast<std::uint8_t>(number));
}

void Program::append(const Action& action) {
  const std::uint64_t fields[] = {
      zigzag(action.line - line_ - 1),
      zigzag(action.source),
      zigzag(action.destination),
      zigzag(action.tag),
      action.count,
      action.element_bytes,
      reversed(std::bit_cast<std::uint64_t>(action.amount)),
      action.verb == Verb::collective ? static_cast<std::uint64_t>(action.collective) : 0,
      zigzag(action.root),
      action.counts.size(),
  };
  line_ = action.line;
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < std::size(fields); ++i) mask |= std::uint64_t{fields[i] != 0} << i;
  put(static_cast<std::uint64_t>(action.verb));
  put(mask);
  for (const std::uint64_t field : fields) {
    if (field != 0) put(field);
  }
  for (const std::uint64_t count : action.counts) put(count);
}

Program::Reader::Reader(const Program& program)
    : begin_(program.bytes_.data()), at_(begin_), end_(begin_ + program.bytes_.size()) {}

std::uint64_t Program::Reader::take() {
  std::uint64_t number = 0;
  for (int shift = 0;; shift += 7) {
    const std::uint8_t byte = *at_++;
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
}

bool Program::Reader::next(Action& action) {
  if (at_ == end_) return false;
  action.verb = static_cast<Verb>(take());
  std::uint64_t mask = take();
  const auto field = [&] {
    const bool present = (mask & 1) != 0;
    mask >>= 1;
    return present ? take() : 0;
  };
  line_ += unzigzag(field()) + 1;
  action.line = line_;
  action.source = static_cast<int>(unzigzag(field()));
  action.destination = static_cast<int>(unzigzag(field()));
  action.tag = static_cast<int>(unzigzag(field()));
  action.count = field();
  action.element_bytes = static_cast<std::uint32_t>(field());
  action.amount = std::bit_cast<double>(reversed(field()));
  action.collective = static_cast<Collective>(field());
  action.root = static_cast<int>(unzigzag(field()));
  action.counts.resize(field());
  for (std::uint64_t& count : action.counts) count = take();
  return true;
}

}  // namespace ringside
