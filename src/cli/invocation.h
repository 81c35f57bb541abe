#pragma once

// A command line becomes a typed request here, in one step: each of CLI11's options parses its word straight into a
// member of the request. Python's keywords are turned into the same words, so that both fronts have the same options.

#include <CLI/CLI.hpp>

#include <optional>
#include <span>

#include "commands/context.h"
#include "core/text.h"
#include "report/report.h"

namespace ringside::cli {

/// What --format and -o ask for.
struct Output {
  std::optional<Format> format;
  std::string path = "-";
  bool is_summary = false;  // the command's real output is a trace, and -o names that
  RenderOptions rendering;

  /// Without --format, the file's extension decides.
  Format chosen_format() const;
};

/// What differs between the program and Python.
struct Front {
  commands::Context context;
  std::function<void(const Report&, const Output&)> show;
};

class Invocation;

struct Command {
  const char* name;
  const char* summary;
  const char* example;
  int (*run)(Invocation&);  // declares the options, parses, shows the result and gives the exit status
  bool launches = false;    // it starts other programs, and Python doesn't offer it
};
std::span<const Command> all_commands();
const Command& find_command(std::string_view name);

/// From a parser of one word. The message is then "OPTION is WORD; expected WHAT".
struct Expected {
  std::string what;
};

/// One use of a command.
class Invocation {
 public:
  Invocation(const Command& command, std::vector<std::string> words, Front front);

  /// `name` is such as "--sizes", "-o,--output", or "LOG" for a positional argument. If what `read` gives can't be
  /// assigned to `target`, that is a list or a map, and the option may be repeated to add to it.
  template <typename Target, typename Read = std::identity>
  CLI::Option* option(const std::string& name, const std::string& value_name, Target& target, const std::string& help,
                      Read read = {}) {
    constexpr bool single = std::is_assignable_v<Target&, std::invoke_result_t<Read, const std::string&>>;
    return add(name, value_name, help, !single, [&target, read = std::move(read)](const std::string& word) {
      if constexpr (single) {
        target = read(word);
      } else if constexpr (requires { typename Target::mapped_type; }) {
        const auto [key, value] = read(word);
        target[key] = value;
      } else {
        target.push_back(read(word));
      }
    });
  }

  /// Adds --format and -o, and parses. For --help it throws CLI::CallForHelp, and `app` then describes the command.
  void parse();
  void show(const Report& report) const { front_.show(report, output); }
  const commands::Context& context() const { return front_.context; }

  CLI::App app;
  Output output;

 private:
  CLI::Option* add(const std::string& name, const std::string& value_name, const std::string& help, bool repeats,
                   const std::function<void(const std::string&)>& store);
  void refuse_unknown_flags() const;

  const Command& command_;
  std::vector<std::string> words_;
  Front front_;
};

}  // namespace ringside::cli
