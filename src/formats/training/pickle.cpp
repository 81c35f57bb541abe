// A pickle is a program for a stack machine. This one knows only the opcodes that build plain data, so that a file can
// make it run nothing.
#include <bit>

#include "core/text.h"
#include "formats/training/plain_data.h"

namespace ringside {
namespace {

class PickleMachine {
 public:
  PickleMachine(std::string_view bytes, PlainData& data) : whole_(bytes), rest_(bytes), data_(data) {}

  PlainData::Id run() {
    for (std::uint64_t opcode = little_endian(1); opcode != '.'; opcode = little_endian(1)) {
      if (push_value(opcode) || change_containers(opcode) || use_memo(opcode)) continue;
      throw InputError(text("byte {} is the opcode {:#04x}, which is not plain data; a pickle's code is never run",
                            whole_.size() - rest_.size() - 1, opcode));
    }
    return below(0);
  }

 private:
  using Id = PlainData::Id;

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw InputError("the pickle is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t little_endian(std::size_t count) {
    std::uint64_t value = 0;
    const std::string_view bytes = take(count);
    for (auto byte = bytes.rbegin(); byte != bytes.rend(); ++byte) value = value << 8 | static_cast<std::uint8_t>(*byte);
    return value;
  }

  double signed_integer(std::size_t count) {
    const std::string_view bytes = take(count);
    double value = bytes.empty() ? 0 : static_cast<std::int8_t>(bytes.back());
    for (std::size_t at = count; at > 1; --at) value = value * 256 + static_cast<std::uint8_t>(bytes[at - 2]);
    return value;
  }

  double big_endian_double() {
    std::uint64_t bits = 0;
    for (const char byte : take(8)) bits = bits << 8 | static_cast<std::uint8_t>(byte);
    return std::bit_cast<double>(bits);
  }

  Id below(std::size_t items) const {
    if (items >= stack_.size()) throw InputError("the pickle is damaged: its stack runs empty");
    return stack_[stack_.size() - items - 1];
  }

  std::size_t items_since_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) throw InputError("the pickle is damaged: a mark is missing");
    const std::size_t items = stack_.size() - marks_.back();
    marks_.pop_back();
    return items;
  }

  void move_into(Id list, std::size_t items) {
    if (items > 0) below(items - 1);
    for (std::size_t at = stack_.size() - items; at < stack_.size(); ++at) data_.append(list, stack_[at]);
    stack_.resize(stack_.size() - items);
  }

  bool push(Id id) {
    stack_.push_back(id);
    return true;
  }

  bool extend_container(std::size_t items) {
    move_into(below(items), items);
    return true;
  }

  bool push_tuple(std::size_t items) {
    const Id tuple = data_.add_list();
    move_into(tuple, items);
    return push(tuple);
  }

  bool push_value(std::uint64_t opcode) {
    switch (opcode) {
      case 'X':
        return push(data_.add_string(take(little_endian(4))));
      case 0x8c:
        return push(data_.add_string(take(little_endian(1))));
      case 'K':
        return push(data_.add_number(static_cast<double>(little_endian(1))));
      case 'M':
        return push(data_.add_number(static_cast<double>(little_endian(2))));
      case 'J':
        return push(data_.add_number(signed_integer(4)));
      case 0x8a:
        return push(data_.add_number(signed_integer(little_endian(1))));
      case 'G':
        return push(data_.add_number(big_endian_double()));
      case 0x88:  // true
      case 0x89:
        return push(data_.add_number(opcode == 0x88 ? 1 : 0));
      case 'N':
        return push(data_.add_none());
      case '}':
      case ']':
      case ')':
        return push(data_.add_list());
      case 0x80:  // the protocol's number
      case 0x95:  // a frame's length
        take(opcode == 0x80 ? 1 : 8);
        return true;
      default:
        return false;
    }
  }

  bool change_containers(std::uint64_t opcode) {
    constexpr std::size_t most_marks = 1000;
    switch (opcode) {
      case '(':
        if (marks_.size() == most_marks) throw InputError(text("it nests deeper than the limit of {}", most_marks));
        marks_.push_back(stack_.size());
        return true;
      case 'u':
      case 'e':
        return extend_container(items_since_mark());
      case 's':
        return extend_container(2);
      case 'a':
        return extend_container(1);
      case 't':
        return push_tuple(items_since_mark());
      case 0x85:
      case 0x86:
      case 0x87:
        return push_tuple(opcode - 0x84);
      default:
        return false;
    }
  }

  bool use_memo(std::uint64_t opcode) {
    const bool recalls = opcode == 'h' || opcode == 'j';
    if (!recalls && opcode != 'q' && opcode != 'r' && opcode != 0x94) return false;
    const std::size_t index = opcode == 0x94 ? memo_.size() : little_endian(opcode == 'h' || opcode == 'q' ? 1 : 4);
    if (index >= (recalls ? memo_.size() : whole_.size()))
      throw InputError("the pickle is damaged: it refers to a value that it lacks");
    if (recalls) return push(memo_[index]);
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = below(0);
    return true;
  }

  std::string_view whole_;
  std::string_view rest_;
  PlainData& data_;
  std::vector<Id> stack_;
  std::vector<std::size_t> marks_;
  std::vector<Id> memo_;
};

}  // namespace

PlainData::Value parse_pickle(std::string_view bytes, PlainData& data) {
  return data.finish(PickleMachine(bytes, data).run());
}

}  // namespace ringside
