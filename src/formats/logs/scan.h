#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "core/text.h"
#include "core/units.h"

/// Small steps for taking a log's lines apart.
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

/// The words of a text, with one space between them.
inline std::string single_spaced(std::string_view words) {
  std::string spaced;
  for (std::string_view word = take_word(words); !word.empty(); word = take_word(words))
    spaced.append(spaced.empty() ? "" : " ").append(word);
  return spaced;
}

/// What follows a path's last slash.
inline std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// "a.log" from "a.log.gz".
inline std::string_view without_compression_suffix(std::string_view name) {
  for (const std::string_view suffix : {".gz", ".xz", ".zst", ".bz2"}) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return name;
}

/// A whole number from 0 to below most_ranks; nothing for any other word.
inline std::optional<int> to_rank(std::string_view word) {
  const std::int64_t rank = to_integer(word).value_or(-1);
  return rank >= 0 && rank < most_ranks ? std::optional(static_cast<int>(rank)) : std::nullopt;
}

/// A whole number from 1 to most_ranks; nothing for any other word.
inline std::optional<int> to_count(std::string_view word) {
  const std::int64_t count = to_integer(word).value_or(0);
  return count > 0 && count <= most_ranks ? std::optional(static_cast<int>(count)) : std::nullopt;
}

// These take any container of strings, or a list in braces.
using List = std::initializer_list<std::string_view>;

template <typename Words = List>
bool is_one_of(std::string_view word, const Words& words) {
  return std::find(std::begin(words), std::end(words), word) != std::end(words);
}

template <typename Parts = List>
bool has_any(std::string_view words, const Parts& parts) {
  return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return has(words, part); });
}

template <typename Starts = List>
bool starts_with_any(std::string_view words, const Starts& starts) {
  return std::any_of(starts.begin(), starts.end(), [&](std::string_view start) { return words.starts_with(start); });
}

}  // namespace ringside::scan
