#include "core/text.h"

#include <algorithm>
#include <numeric>

#include "core/error.h"

namespace ringside {
namespace {

char lower_letter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (lower_letter(letter) == lower_letter(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view words) {
  while (!words.empty() && is_blank(words.front())) words.remove_prefix(1);
  while (!words.empty() && is_blank(words.back())) words.remove_suffix(1);
  return words;
}

std::string lower(std::string_view words) {
  std::string result(words);
  std::transform(result.begin(), result.end(), result.begin(), lower_letter);
  return result;
}

std::string without_separators(std::string_view name) {
  std::string letters = lower(name);
  std::erase_if(letters, [](char c) { return c == '-' || c == '_' || is_blank(c); });
  return letters;
}

std::string without_controls(std::string words) {
  std::replace_if(words.begin(), words.end(), [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, '?');
  return words;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return lower_letter(x) == lower_letter(y); });
}

std::vector<std::string_view> split(std::string_view words, char separator) {
  std::vector<std::string_view> pieces;
  while (true) {
    const std::size_t end = words.find(separator);
    pieces.push_back(trim(words.substr(0, end)));
    if (end == std::string_view::npos) return pieces;
    words.remove_prefix(end + 1);
  }
}

std::vector<std::string_view> split_blanks(std::string_view words) {
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const std::size_t start = at;
    while (at < words.size() && !is_blank(words[at])) ++at;
    if (at > start) pieces.push_back(words.substr(start, at - start));
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string result;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) result += separator;
    result += piece;
  }
  return result;
}

std::string some_of(std::vector<std::string> items, std::string_view separator, std::size_t most) {
  const std::size_t count = items.size();
  items.resize(std::min(count, most));
  return join(items, separator) + (count > most ? text(" and {} more", count - most) : "");
}

std::string counted(std::int64_t count, std::string_view noun) {
  return text("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

std::string with_commas(std::int64_t number) {
  std::string digits = std::to_string(number);
  const int sign = number < 0 ? 1 : 0;
  for (int at = static_cast<int>(digits.size()) - 3; at > sign; at -= 3) digits.insert(at, ",");
  return digits;
}

std::string as_ranges(const std::vector<int>& numbers) {
  constexpr std::size_t most_ranges = 12;
  std::vector<std::string> ranges;
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    if (ranges.size() == most_ranges) return text("{} and {} more", join(ranges, ", "), numbers.size() - at);
    const int first = numbers[at];
    while (at + 1 < numbers.size() && numbers[at + 1] == numbers[at] + 1) ++at;
    ranges.push_back(first == numbers[at] ? std::to_string(first) : text("{}-{}", first, numbers[at]));
  }
  return join(ranges, ", ");
}

std::string in_quotes(std::string_view words) {
  constexpr std::size_t longest = 80;
  std::string shown(words.substr(0, longest));
  std::replace_if(shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text("'{}{}'", shown, words.size() > longest ? "..." : "");
}

std::string suggestion(std::string_view word, const std::vector<std::string>& known) {
  constexpr std::size_t longest_word = 100;
  constexpr std::size_t most_listed = 24;
  word = word.substr(0, longest_word);
  const std::string* closest = nullptr;
  std::size_t least = std::max<std::size_t>(2, word.size() / 3) + 1;
  for (const std::string& candidate : known) {
    const std::size_t distance = edit_distance(word, candidate);
    if (distance < least && distance < word.size()) {
      least = distance;
      closest = &candidate;
    }
  }
  if (closest != nullptr) return text("did you mean '{}'?", *closest);
  const std::vector<std::string> listed(known.begin(), known.begin() + std::min(known.size(), most_listed));
  return text("expected one of: {}{}", join(listed, ", "), known.size() > most_listed ? ", ..." : "");
}

std::size_t position_among(std::string_view word, const std::vector<std::string>& names, std::string_view noun) {
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (equal_ignoring_case(trim(word), names[at])) return at;
  }
  throw InputError(text("unknown {} {}; {}", noun, in_quotes(word), suggestion(word, names)));
}

}  // namespace ringside
