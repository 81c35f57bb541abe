#pragma once

// Reports are forwarded to vendors and pasted into tickets, so they show a variable's value only if it is known to be
// a setting. Any other may be a token.

#include <string>
#include <string_view>
#include <vector>

#include "records/case.h"

namespace ringside {

/// The allow-list: whether this variable tunes a communication library, a GPU runtime or the loader.
bool is_known_setting(std::string_view name);

/// The variables that a command's words set: `-x A=1`, `-genv A 1`, `--export=ALL,A=1`.
Environment variables_set_by(const std::vector<std::string>& words);

/// The values that a plan holds and that must not be shown.
class Secrets {
 public:
  void add(const Environment& environment);
  /// Of options and arguments: the variables that they set, and the values of those such as --token.
  void add(const std::vector<std::string>& words);

  /// A line of a log, with $NAME in place of each value. That of any NAME=VALUE in it goes too, unless it is a setting.
  std::string hidden(std::string line) const;
  /// Different values of one variable become "(hidden)", "(hidden 2)" and so on, so that variants still differ.
  Environment hidden(Environment environment) const;
  std::vector<std::string> hidden(std::vector<std::string> words) const;
  /// A line for a shell in which those variables are set: it has "$NAME" in place of each value.
  std::string shell_line(const CommandLine& command) const;
  /// Its variables, variant and reasons.
  void hide_in(Case& one) const;

 private:
  void add(std::string_view name, std::string_view value);
  std::string stand_in(std::string_view name, std::string_view value) const;

  std::vector<std::pair<std::string, std::string>> values_;  // with their variables' names, in the order of adding
};

Secrets secrets_of(const Plan& plan);

}  // namespace ringside
