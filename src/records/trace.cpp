#include "records/trace.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

// An action is packed as a byte for its kind, a byte that says which of its fields aren't zero, and those fields as
// base-128 numbers. One bit of that byte stands for all the rare fields. The last field is the number of lines since
// the previous action, less one.

namespace ringside {
namespace {

constexpr unsigned packed_verbs = static_cast<unsigned>(Verb::collective);
constexpr unsigned packed_background = 0x80;
constexpr unsigned packed_line = 0x01;
constexpr unsigned packed_rare_fields = 0x80;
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

[[gnu::always_inline]] inline void put_packed(std::uint8_t*& at, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *at++ = static_cast<std::uint8_t>(number | 0x80);
  *at++ = static_cast<std::uint8_t>(number);
}

[[gnu::always_inline]] inline std::uint64_t take_packed(const std::uint8_t*& at) {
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

/// In a new block.
std::uint8_t* Program::room_for(std::size_t bytes) {
  const std::size_t capacity =
      std::max(bytes, std::clamp(packed_bytes_ / 4, smallest_block_bytes, largest_block_bytes));
  blocks_.push_back({std::make_unique_for_overwrite<std::uint8_t[]>(capacity), 0, capacity});
  return blocks_.back().bytes.get();
}

void PackedAction::pack(const Action& action) {
  constexpr std::size_t fields = 11;
  const std::size_t most_bytes = 2 + (fields + action.counts.size()) * most_packed_number_bytes;
  static_assert(fields * most_packed_number_bytes >= min_bytes);
  if (bytes_.size() < most_bytes) bytes_.resize(most_bytes);
  std::uint8_t* const start = bytes_.data();
  std::uint8_t* at = start + 2;
  unsigned mask = 0;
  const auto put = [&](int index, std::uint64_t field) __attribute__((always_inline)) {
    if (field == 0) return;
    mask |= 1U << index;
    put_packed(at, field);
  };
  put(1, static_cast<std::uint32_t>(action.source));
  put(2, static_cast<std::uint32_t>(action.destination));
  put(3, static_cast<std::uint32_t>(action.tag));
  put(4, action.count);
  put(5, action.element_bytes);
  put(6, reversed(std::bit_cast<std::uint64_t>(action.amount)));
  if ((action.root | action.member) != 0 || (action.communicator | action.skip) != 0 || !action.counts.empty()) {
    mask |= packed_rare_fields;
    put_packed(at, zigzag(action.root));
    put_packed(at, action.counts.size());
    put_packed(at, action.communicator);
    put_packed(at, zigzag(action.member));
    put_packed(at, action.skip);
    for (const std::uint64_t count : action.counts) put_packed(at, count);
  }
  const unsigned kind = action.verb == Verb::collective ? packed_verbs + static_cast<unsigned>(action.collective)
                                                        : static_cast<unsigned>(action.verb);
  start[0] = static_cast<std::uint8_t>(kind | (action.in_background ? packed_background : 0));
  start[1] = static_cast<std::uint8_t>(mask);
  size_ = at - start;
}

void Program::append(const PackedAction& action, std::int64_t line) {
  constexpr std::size_t min_bytes = PackedAction::min_bytes;
  const std::size_t size = action.size_;
  const std::size_t most_bytes = std::max(size + most_packed_number_bytes, min_bytes);
  const bool has_room = !blocks_.empty() && blocks_.back().capacity - blocks_.back().size >= most_bytes;
  std::uint8_t* const start = has_room ? blocks_.back().bytes.get() + blocks_.back().size : room_for(most_bytes);
  std::memcpy(start, action.bytes_.data(), min_bytes);
  if (size > min_bytes) std::memcpy(start, action.bytes_.data(), size);
  std::uint8_t* at = start + size;
  if (const std::int64_t passed = line - std::exchange(line_, line) - 1; passed != 0) {
    start[1] |= packed_line;
    put_packed(at, zigzag(passed));
  }
  blocks_.back().size += at - start;
  packed_bytes_ += at - start;
}

bool Program::Reader::next(Action& action) {
  if (at_ == end_) [[unlikely]] {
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
  const unsigned mask = *at++;
  const auto field = [&](int index)
                         __attribute__((always_inline)) { return (mask >> index & 1) != 0 ? take_packed(at) : 0; };
  action.source = static_cast<int>(field(1));
  action.destination = static_cast<int>(field(2));
  action.tag = static_cast<int>(field(3));
  action.count = field(4);
  action.element_bytes = static_cast<std::uint32_t>(field(5));
  action.amount = std::bit_cast<double>(reversed(field(6)));
  action.root = action.member = 0;
  action.communicator = action.skip = 0;
  action.counts.clear();
  if ((mask & packed_rare_fields) != 0) [[unlikely]] {
    action.root = static_cast<int>(unzigzag(take_packed(at)));
    action.counts.resize(take_packed(at));
    action.communicator = static_cast<std::uint32_t>(take_packed(at));
    action.member = static_cast<int>(unzigzag(take_packed(at)));
    action.skip = static_cast<std::uint32_t>(take_packed(at));
    for (std::uint64_t& count : action.counts) count = take_packed(at);
  }
  action.line = line_ += unzigzag(field(0)) + 1;
  at_ = at;
  return true;
}

}  // namespace ringside
