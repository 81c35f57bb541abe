#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "records/trace.h"

namespace ringside {

/// Most lines of a trace repeat a recent one, but for their rank. This keeps what such lines' words were parsed to.
class RecentLines {
 public:
  /// Null unless these words are kept.
  const PackedAction* find(std::string_view words) {
    const Key key = key_of(words);
    const std::uint32_t place = places_[slot_of(key)];
    Line& line = lines_[place];
    return line.key == key && (words.size() <= key_bytes || line.words == words) ? &line.action : nullptr;
  }

  void keep(std::string_view words, const PackedAction& action) {
    if (words.size() > longest_line) return;
    const Key key = key_of(words);
    Line& line = lines_[places_[slot_of(key)] = next_++];
    line.key = key;
    line.action = action;
    if (words.size() > key_bytes) line.words = words;
  }

 private:
  static constexpr std::size_t key_bytes = 32;
  static constexpr std::size_t longest_line = 16 << 10;
  static constexpr int slot_bits = 12;

  /// The first 24 and the last 8 bytes, which are all of a short line.
  struct Key {
    std::uint64_t size = UINT64_MAX;
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    std::uint64_t third = 0;
    std::uint64_t last = 0;

    bool operator==(const Key& other) const {
      return ((size ^ other.size) | (first ^ other.first) | (second ^ other.second) | (third ^ other.third) |
              (last ^ other.last)) == 0;
    }
  };
  struct Line {
    Key key;
    PackedAction action;
    std::string words;  // only if the key doesn't hold them all
  };

  [[gnu::always_inline]] static Key key_of(std::string_view words) {
    constexpr std::size_t width = sizeof(std::uint64_t);
    const auto bytes_at = [&](std::size_t at) {
      std::uint64_t bytes = 0;
      std::memcpy(&bytes, words.data() + std::min(at, words.size() - width), width);
      return bytes;
    };
    if (words.size() >= width)
      return {words.size(), bytes_at(0), bytes_at(width), bytes_at(2 * width), bytes_at(SIZE_MAX)};
    Key key{words.size()};
    for (const unsigned char letter : words) key.first = key.first << 8 | letter;
    return key;
  }

  static std::size_t slot_of(const Key& key) {
    constexpr std::uint64_t odd = 0x9E3779B97F4A7C15;
    const std::uint64_t mixed =
        (key.first + std::rotl(key.third, 23)) * odd + (key.second ^ key.size) * 0xD6E8FEB86659FD93;
    return (std::rotl(mixed, 29) + key.last) * odd >> (64 - slot_bits);
  }

  // Far more slots than lines, so that two lines seldom share one.
  std::array<std::uint8_t, 1 << slot_bits> places_{};
  std::vector<Line> lines_ = std::vector<Line>(256);
  std::uint8_t next_ = 0;  // the oldest line
};

}  // namespace ringside
