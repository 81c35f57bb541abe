#include <CLI/CLI.hpp>

#include <algorithm>

#include "cli/command.h"
#include "cli/output_checks.h"
#include "core/error.h"
#include "core/text.h"
#include "core/units.h"
#include "core/version.h"
#include "formats/output_file.h"

namespace ringside {
namespace {

struct Binder {
  CLI::App& app;
  const Argument& argument;

  CLI::Option* on_word(const std::function<void(const std::string&)>& store) const {
    return app.add_option_function<std::string>(argument.name, store, argument.help);
  }
  CLI::Option* operator()(bool* target) const { return app.add_flag(argument.name, *target, argument.help); }
  CLI::Option* operator()(std::string* target) const {
    return on_word([target](const std::string& word) { *target = word; });
  }
  CLI::Option* operator()(std::optional<std::string>* target) const {
    return on_word([target](const std::string& word) { *target = word; });
  }
  CLI::Option* operator()(std::optional<int>* target) const {
    return on_word([target, name = argument.name](const std::string& word) {
      const std::optional<std::int64_t> number = to_integer(word);
      if (!number || *number < 0 || *number > std::numeric_limits<int>::max()) {
        throw InputError(text("{} is {}; expected a whole number from 0 to 2,147,483,647", name, in_quotes(word)));
      }
      *target = static_cast<int>(*number);
    });
  }
  CLI::Option* operator()(std::optional<double>* target) const {
    return on_word([target, name = argument.name](const std::string& word) {
      *target = to_number(word);
      if (!*target) throw InputError(text("{} is {}; expected a number", name, in_quotes(word)));
    });
  }
  CLI::Option* operator()(std::vector<std::string>* target) const {
    return app.add_option(argument.name, *target, argument.help)
        ->allow_extra_args(argument.several || !argument.name.starts_with('-'));
  }
};

/// CLI11 would complain of a missing option first, and would suggest nothing.
void refuse_unknown_flags(const Command& command, const std::vector<std::string_view>& words) {
  std::vector<std::string> known = {"--help"};
  for (const Argument& argument : command.arguments) {
    for (const std::string_view name : split(argument.name, ',')) {
      if (name.starts_with("--")) known.emplace_back(name);
    }
  }
  for (const std::string_view word : words) {
    if (word == "--") return;
    const std::string_view flag = word.substr(0, word.find('='));
    if (flag.starts_with("--") && std::find(known.begin(), known.end(), flag) == known.end()) {
      throw InputError(text("unknown flag {} for '{}'; {}", in_quotes(flag), command.name, suggestion(flag, known)));
    }
  }
}

std::vector<GivenWord> given_words(const CLI::App& app) {
  std::vector<GivenWord> words;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& word : option->results()) words.push_back({option->get_name(), word});
  }
  return words;
}

int parse_and_run(const Command& command, int argc, const char* const* argv) {
  CLI::App app(command.summary, "ringside " + command.name);
  app.footer("Example:\n  " + command.example);
  app.get_formatter()->column_width(32);
  for (const Argument& argument : command.arguments) {
    CLI::Option* option = std::visit(Binder{app, argument}, argument.target);
    option->required(argument.required)->type_name(argument.value_name);
  }
  refuse_unknown_flags(command, {argv + 1, argv + argc});
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success&) {
    write_file("-", app.help());
    return 0;
  } catch (const CLI::ParseError& error) {
    throw InputError(text("{}; see 'ringside {} --help'", error.what(), command.name));
  }
  check_outputs(given_words(app));
  return command.run();
}

std::string overview(const std::vector<Command>& commands) {
  std::string help =
      "Ringside tells how fast a collective operation should be, how fast it is, and why the two differ.\n"
      "Usage: ringside COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands) help += text("  {:<10}{}\n", command.name, command.summary);
  return help + text(
                    "\n'ringside COMMAND --help' describes a command, and 'ringside --version' gives the version.\n\n"
                    "Example:\n  {}\n",
                    commands.front().example);
}

}  // namespace

int dispatch(const std::vector<Command>& commands, int argc, const char* const* argv) {
  if (argc < 2) {
    std::cerr << overview(commands);
    return 2;
  }
  const std::string_view word = argv[1];
  if (word == "--help" || word == "-h" || word == "help" || word == "--version") {
    write_file("-", word == "--version" ? text("ringside {}\n", version()) : overview(commands));
    return 0;
  }
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == word) return parse_and_run(command, argc - 1, argv + 1);
    names.push_back(command.name);
  }
  if (word.starts_with('-')) names = {"--help", "--version"};
  throw InputError(text("unknown command {}; {}", in_quotes(word), suggestion(word, names)));
}

}  // namespace ringside
