#include <utf8.h>

#include <iterator>
#include <utility>

#include "formats/input/input.h"

namespace ringside {
namespace {

class Utf16Input final : public Input {
 public:
  Utf16Input(std::unique_ptr<Input> wide, bool big_endian)
      : Input(wide->name(), *wide), wide_(std::move(wide)), big_endian_(big_endian) {}

 private:
  std::size_t fetch(char* bytes, std::size_t most) override {
    while (narrow_.empty()) {
      std::array<char, 4096> chunk{};
      const std::size_t count = wide_->read(chunk.data(), chunk.size());
      if (count == 0 && !unconverted_.empty()) throw CutOff({name()}, "the UTF-16 text is cut off");
      if (count == 0) return 0;
      unconverted_.append(chunk.data(), count);
      convert();
    }
    const std::size_t count = narrow_.copy(bytes, most);
    narrow_.erase(0, count);
    return count;
  }

  void convert() {
    std::u16string units;
    for (std::size_t at = 0; at + 1 < unconverted_.size(); at += 2) {
      const auto byte = [&](bool second) { return static_cast<unsigned char>(unconverted_[at + (second ? 1 : 0)]); };
      units.push_back(static_cast<char16_t>(byte(!big_endian_) << 8 | byte(big_endian_)));
    }
    // The first half of a surrogate pair waits for the second.
    if (!units.empty() && (units.back() & 0xFC00) == 0xD800) units.pop_back();
    unconverted_.erase(0, 2 * units.size());
    try {
      utf8::utf16to8(units.begin(), units.end(), std::back_inserter(narrow_));
    } catch (const utf8::exception&) {
      throw InputError({name()}, "the UTF-16 text is damaged");
    }
  }

  std::unique_ptr<Input> wide_;
  bool big_endian_;
  std::string unconverted_;
  std::string narrow_;
};

}  // namespace

std::unique_ptr<Input> as_utf8(std::unique_ptr<Input> input) {
  const bool big_endian = input->peek(2) == "\xFE\xFF";
  if (!big_endian && input->peek(2) != "\xFF\xFE") return input;
  return std::make_unique<Utf16Input>(std::move(input), big_endian);
}

}  // namespace ringside
