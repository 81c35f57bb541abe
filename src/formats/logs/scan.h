#pragma once

#include <algorithm>
#include <string_view>

#include "core/text.h"

/// Small steps for taking a log's lines apart, without allocating.
namespace ringside::scan {

inline bool has(std::string_view words, std::string_view part) { return words.find(part) != std::string_view::npos; }

/// What follows the first `mark`; empty if there is none.
inline std::string_view after(std::string_view words, std::string_view mark) {
  const std::size_t at = words.find(mark);
  return at == std::string_view::npos ? std::string_view() : words.substr(at + mark.size());
}

/// What precedes the first `mark`; everything if there is none.
inline std::string_view before(std::string_view words, std::string_view mark) {
  return words.substr(0, words.find(mark));
}

/// Removes `start` if the words begin with it.
inline bool skip(std::string_view& words, std::string_view start) {
  if (!words.starts_with(start)) return false;
  words.remove_prefix(start.size());
  return true;
}

inline std::string_view leading_digits(std::string_view words) {
  std::size_t end = 0;
  while (end < words.size() && is_digit(words[end])) ++end;
  return words.substr(0, end);
}

inline bool all_digits(std::string_view word) { return !word.empty() && leading_digits(word).size() == word.size(); }

/// Removes and gives the next run of non-blank characters.
inline std::string_view take_word(std::string_view& words) {
  std::size_t begin = 0;
  while (begin < words.size() && is_blank(words[begin])) ++begin;
  std::size_t end = begin;
  while (end < words.size() && !is_blank(words[end])) ++end;
  const std::string_view word = words.substr(begin, end - begin);
  words.remove_prefix(end);
  return word;
}

inline std::string_view first_word(std::string_view words) { return take_word(words); }

inline std::string_view last_word(std::string_view words) {
  words = trim(words);
  std::size_t begin = words.size();
  while (begin > 0 && !is_blank(words[begin - 1])) --begin;
  return words.substr(begin);
}

inline std::string_view word_after(std::string_view words, std::string_view mark) {
  return first_word(after(words, mark));
}

/// "2.22.3" from "2.22.3+cuda12.6".
inline std::string_view leading_version(std::string_view word) {
  return word.substr(0, word.find_first_not_of("0123456789."));
}

/// Whether there is nothing but unsigned numbers and blanks.
inline bool is_numbers(std::string_view words) {
  return words.find_first_not_of("0123456789. \t") == std::string_view::npos;
}

template <typename Words>
bool is_one_of(std::string_view word, const Words& words) {
  return std::find(std::begin(words), std::end(words), word) != std::end(words);
}

}  // namespace ringside::scan
