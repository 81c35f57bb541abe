#include "records/trace.h"

#include <algorithm>
#include <array>
#include <bit>

// An action is packed as a byte for its kind, and then base-128 numbers: a mask of the fields that aren't zero, and
// those fields. The usual fields come first, so that their mask is one byte.

namespace ringside {
namespace {

constexpr unsigned packed_verbs = static_cast<unsigned>(Verb::collective);
constexpr unsigned packed_background = 0x80;
constexpr std::size_t most_packed_number_bytes = 10;
constexpr std::size_t smallest_block_bytes = 1 << 9;
constexpr std::size_t largest_block_bytes = 1 << 20;

std::uint64_t zigzag(std::int64_t number) {
  return (static_cast<std::uint64_t>(number) << 1) ^ static_cast<std::uint64_t>(number >> 63);
}

std::int64_t unzigzag(std::uint64_t code) {
  return static_cast<std::int64_t>(code >> 1) ^ -static_cast<std::int64_t>(code & 1);
}

/// Round numbers have their zero bytes last in a double; reversed, they pack short.
std::uint64_t reversed(std::uint64_t bits) { return __builtin_bswap64(bits); }

inline void put_packed(std::uint8_t*& at, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *at++ = static_cast<std::uint8_t>(number | 0x80);
  *at++ = static_cast<std::uint8_t>(number);
}

inline std::uint64_t take_packed(const std::uint8_t*& at) {
  std::uint64_t number = *at++;
  if (number < 0x80) return number;
  number &= 0x7f;
  for (int shift = 7;; shift += 7) {
    const std::uint8_t byte = *at++;
    number |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
}

}  // namespace

std::uint8_t* Program::room_for(std::size_t bytes) {
  if (blocks_.empty() || blocks_.back().capacity - blocks_.back().size < bytes) {
    const std::size_t capacity =
        std::max(bytes, std::clamp(packed_bytes_ / 4, smallest_block_bytes, largest_block_bytes));
    blocks_.push_back({std::make_unique_for_overwrite<std::uint8_t[]>(capacity), 0, capacity});
  }
  return blocks_.back().bytes.get() + blocks_.back().size;
}

void Program::append(const Action& action) {
  const std::array<std::uint64_t, 12> fields = {
      zigzag(action.line - line_ - 1),
      zigzag(action.source),
      zigzag(action.destination),
      zigzag(action.tag),
      action.count,
      action.element_bytes,
      reversed(std::bit_cast<std::uint64_t>(action.amount)),
      zigzag(action.root),
      action.counts.size(),
      action.communicator,
      zigzag(action.member),
      action.skip,
  };
  line_ = action.line;
  unsigned mask = 0;
#pragma GCC unroll 12
  for (std::size_t i = 0; i < fields.size(); ++i) mask |= unsigned{fields[i] != 0} << i;
  std::size_t most_bytes = (1 + std::bit_width(mask)) * most_packed_number_bytes;
  for (const std::uint64_t count : action.counts) most_bytes += std::bit_width(count) / 7 + 1;

  std::uint8_t* const start = room_for(most_bytes);
  std::uint8_t* at = start;
  const unsigned kind = action.verb == Verb::collective ? packed_verbs + static_cast<unsigned>(action.collective)
                                                        : static_cast<unsigned>(action.verb);
  *at++ = static_cast<std::uint8_t>(kind | (action.in_background ? packed_background : 0));
  put_packed(at, mask);
  for (; mask != 0; mask &= mask - 1) put_packed(at, fields[std::countr_zero(mask)]);
  for (const std::uint64_t count : action.counts) put_packed(at, count);
  blocks_.back().size += at - start;
  packed_bytes_ += at - start;
}

bool Program::Reader::next(Action& action) {
  if (at_ == end_) {
    if (next_block_ == program_->blocks_.size()) return false;
    const Block& block = program_->blocks_[next_block_++];
    at_ = block.bytes.get();
    end_ = at_ + block.size;
    bytes_to_end_ += block.size;
  }
  const std::uint8_t* at = at_;
  const unsigned kind = *at & ~packed_background;
  action.in_background = (*at++ & packed_background) != 0;
  action.verb = static_cast<Verb>(std::min(kind, packed_verbs));
  action.collective = kind < packed_verbs ? Collective::barrier : static_cast<Collective>(kind - packed_verbs);
  const std::uint64_t mask = take_packed(at);
  const auto field = [&](int index) { return (mask >> index & 1) != 0 ? take_packed(at) : 0; };
  line_ += unzigzag(field(0)) + 1;
  action.line = line_;
  action.source = static_cast<int>(unzigzag(field(1)));
  action.destination = static_cast<int>(unzigzag(field(2)));
  action.tag = static_cast<int>(unzigzag(field(3)));
  action.count = field(4);
  action.element_bytes = static_cast<std::uint32_t>(field(5));
  action.amount = std::bit_cast<double>(reversed(field(6)));
  action.root = action.member = 0;
  action.communicator = action.skip = 0;
  action.counts.clear();
  if (mask >> 7 != 0) {
    action.root = static_cast<int>(unzigzag(field(7)));
    action.counts.resize(field(8));
    action.communicator = static_cast<std::uint32_t>(field(9));
    action.member = static_cast<int>(unzigzag(field(10)));
    action.skip = static_cast<std::uint32_t>(field(11));
    for (std::uint64_t& count : action.counts) count = take_packed(at);
  }
  at_ = at;
  return true;
}

}  // namespace ringside
