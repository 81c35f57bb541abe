#pragma once

#include <bit>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace ringside {

/// Part of a simulation's state, written out only to be compared with that of another instant.
using StateWords = std::vector<std::uint64_t>;

template <typename... Values>
void add_words(StateWords& words, Values... values) {
  const auto word_of = []<typename Value>(Value value) {
    if constexpr (std::is_same_v<Value, double>) {
      return std::bit_cast<std::uint64_t>(value);
    } else {
      return static_cast<std::uint64_t>(value);
    }
  };
  (words.push_back(word_of(values)), ...);
}

}  // namespace ringside
