#include "records/case.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr std::array case_state_names{"planned", "skipped", "interrupted", "timed-out", "failed", "finished"};

/// As nccl-tests' common.cu reads "DIV 8", "MOD 2", "AND 0x7" and "OR 0b11", or the same with /, %, & and |.
std::uint64_t split_group_of(std::uint64_t process, std::string_view setting) {
  const std::string typed = lower(setting);
  const std::size_t digits = std::min(typed.find_first_of("0123456789"), typed.size());
  const std::string_view operation = trim(std::string_view(typed).substr(0, digits));
  const bool binary = typed.compare(digits, 2, "0b") == 0;
  const std::uint64_t operand = std::strtoull(typed.c_str() + digits + (binary ? 2 : 0), nullptr, binary ? 2 : 0);
  if (operation == "and" || operation == "&") return process & operand;
  if (operand > 0 && (operation == "mod" || operation == "%")) return process % operand;
  if (operand > 0 && (operation == "div" || operation == "/")) return process / operand;
  return digits < typed.size() && (operation == "or" || operation == "|") ? process | operand : 0;
}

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

CommandLine parse_command_line(std::string_view line) {
  CommandLine command;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool may_assign = command.words.empty() && line[at] != '\'';
    std::string word;
    for (bool quoted = false; at < line.size() && (quoted || line[at] != ' '); ++at) {
      if (line[at] == '\'') {
        quoted = !quoted;
        continue;
      }
      if (!quoted && line[at] == '\\' && at + 1 < line.size()) ++at;
      word += line[at];
    }
    if (const std::size_t sign = word.find('='); may_assign && sign != std::string::npos) {
      command.environment.emplace_back(word.substr(0, sign), word.substr(sign + 1));
    } else {
      command.words.push_back(std::move(word));
    }
  }
  return command;
}

int gpus_per_process(const std::vector<std::string>& arguments, int gpus_per_thread) {
  constexpr std::int64_t most = 64;
  // The last of a repeated flag counts, in any of the forms that getopt takes.
  const auto count = [&](const std::string& letter, const std::string& name, std::int64_t found) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const std::string& word = arguments[i];
      if ((word == letter || word == name) && i + 1 < arguments.size()) {
        found = to_integer(arguments[i + 1]).value_or(found);
      } else if (word.starts_with(letter) || word.starts_with(name + "=")) {
        found = to_integer(word.substr(word.starts_with(letter) ? letter.size() : name.size() + 1)).value_or(found);
      }
    }
    return std::clamp<std::int64_t>(found, 1, most);
  };
  return static_cast<int>(std::min(most, count("-g", "--ngpus", gpus_per_thread) * count("-t", "--nthreads", 1)));
}

std::vector<std::uint64_t> groups_of_processes(const Case& one) {
  const std::optional<std::string> mask = variable_in(one.environment, "NCCL_TESTS_SPLIT_MASK");
  const std::string setting = variable_in(one.environment, "NCCL_TESTS_SPLIT").value_or("");
  std::vector<std::uint64_t> groups(one.processes());
  for (std::uint64_t process = 0; process < groups.size(); ++process)
    groups[process] = mask ? process & std::strtoull(mask->c_str(), nullptr, 16) : split_group_of(process, setting);
  return groups;
}

std::string_view name_of(CaseState state) { return case_state_names.at(static_cast<std::size_t>(state)); }

std::optional<CaseState> find_case_state(std::string_view name) {
  const auto* const found = std::find(case_state_names.begin(), case_state_names.end(), name);
  if (found == case_state_names.end()) return std::nullopt;
  return static_cast<CaseState>(found - case_state_names.begin());
}

}  // namespace ringside
