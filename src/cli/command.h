#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace ringside {

/// A flag, an option or a positional argument, and the variable that receives it.
struct Argument {
  using Target = std::variant<bool*, std::string*, std::optional<std::string>*, std::optional<int>*,
                              std::optional<double>*, std::vector<std::string>*>;

  std::string name;  // "--sizes", "-o,--output", or "LOG" for a positional argument
  Target target;
  std::string value_name;  // shown in the help, such as "FILE"
  std::string help;
  bool required = false;
  bool several = false;  // a list option takes several values at once, not one each time that it is given
};

/// `run` returns the exit status. It owns the variables that the arguments point to, through a shared_ptr.
struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Argument> arguments;
  std::function<int()> run;
};

/// Parses the command line and runs the command that it names.
int dispatch(const std::vector<Command>& commands, int argc, const char* const* argv);

constexpr int interrupted_status = 130;

}  // namespace ringside
