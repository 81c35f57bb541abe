#include "core/case.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/text.h"

namespace ringside {
namespace {

constexpr std::array case_state_names{"planned", "skipped", "interrupted", "timed-out", "failed", "finished"};

}  // namespace

std::string shell_word(std::string_view word) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+=.,:/@%").find(static_cast<char>(c)) != std::string_view::npos;
  };
  // zsh expands a leading equals sign.
  if (!word.empty() && word.front() != '=' && std::all_of(word.begin(), word.end(), plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string to_string(const CommandLine& command) {
  std::vector<std::string> pieces;
  pieces.reserve(command.environment.size() + command.words.size());
  for (const auto& [name, value] : command.environment) pieces.push_back(name + "=" + shell_word(value));
  for (const std::string& word : command.words) {
    const bool like_assignment = &word == command.words.data() && word.find('=') != std::string::npos;
    pieces.push_back(like_assignment && shell_word(word) == word ? "'" + word + "'" : shell_word(word));
  }
  return join(pieces, " ");
}

std::string_view name_of(CaseState state) { return case_state_names.at(static_cast<std::size_t>(state)); }

std::optional<CaseState> find_case_state(std::string_view name) {
  const auto* const found = std::find(case_state_names.begin(), case_state_names.end(), name);
  if (found == case_state_names.end()) return std::nullopt;
  return static_cast<CaseState>(found - case_state_names.begin());
}

}  // namespace ringside
