#pragma once

// Only fmt's small front end is included here; core/format.cpp compiles the rest once.
#define FMT_ASSERT(condition, message) ((void)0)
#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ringside {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, for numbers and strings.
template <typename... Arguments>
std::string text(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) {
  return format_arguments(pattern, fmt::make_format_args(arguments...));
}

constexpr bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }
constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string_view trim(std::string_view words);
std::string lower(std::string_view words);
/// In lower case, without hyphens, underscores and blanks, for matching names.
std::string without_separators(std::string_view name);
/// Text from a file must not be able to steer a terminal. Line breaks and tabs stay.
std::string without_controls(std::string words);
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// The trimmed pieces between separators, empty ones included.
std::vector<std::string_view> split(std::string_view words, char separator);
/// The runs of non-blank characters.
std::vector<std::string_view> split_blanks(std::string_view words);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);
/// "a, b, c and 5 more", where there are more than `most`.
std::string some_of(std::vector<std::string> items, std::string_view separator = ", ", std::size_t most = 8);

/// "1 rank", "1,024 ranks".
std::string counted(std::int64_t count, std::string_view noun);
/// "1,024".
std::string with_commas(std::int64_t number);
/// Ascending numbers as "0-3, 7", cut short when there are many ranges.
std::string as_ranges(const std::vector<int>& numbers);
/// The user's text in quotes for a message: shortened, with control characters replaced.
std::string in_quotes(std::string_view words);

/// "did you mean 'x'?" if one of `known` is close to `word`, otherwise "expected one of: ...".
std::string suggestion(std::string_view word, const std::vector<std::string>& known);

/// The place of `word` among `names`, ignoring letter case. Otherwise throws an InputError: "unknown NOUN ...".
std::size_t position_among(std::string_view word, const std::vector<std::string>& names, std::string_view noun);

}  // namespace ringside
