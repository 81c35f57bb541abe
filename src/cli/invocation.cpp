#include "cli/invocation.h"

#include "cli/output_checks.h"

namespace ringside::cli {

Format Output::chosen_format() const {
  for (const std::string& name : format_names()) {
    if (!format && lower(path).ends_with("." + extension_of(parse_format(name)))) return parse_format(name);
  }
  return format.value_or(Format::table);
}

const Command& find_command(std::string_view name) {
  std::vector<std::string> names;
  for (const Command& command : all_commands()) {
    if (command.name == name) return command;
    names.emplace_back(command.name);
  }
  if (name.starts_with('-')) names = {"--help", "--version"};
  throw InputError(text("unknown command {}; {}", in_quotes(name), suggestion(name, names)));
}

Invocation::Invocation(const Command& command, std::vector<std::string> words, Front front)
    : app(command.summary, text("ringside {}", command.name)),
      command_(command),
      words_(std::move(words)),
      front_(std::move(front)) {
  app.footer(text("Example:\n  {}", command.example));
  app.get_formatter()->column_width(32);
}

CLI::Option* Invocation::add(const std::string& name, const std::string& value_name, const std::string& help,
                             bool repeats, const std::function<void(const std::string&)>& store) {
  const auto store_all = [name, store](const CLI::results_t& words) {
    for (const std::string& word : words) {
      try {
        store(word);
      } catch (const Expected& expected) {
        throw InputError(text("{} is {}; expected {}", name, in_quotes(word), expected.what));
      }
    }
    return true;
  };
  CLI::Option* option = app.add_option(name, store_all, help)->type_name(value_name);
  return repeats ? option->expected(1, -1)->allow_extra_args(option->get_positional()) : option;
}

void Invocation::refuse_unknown_flags() const {
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) {
    if (option->nonpositional()) known.push_back(option->get_name());
  }
  for (const std::string& word : app.remaining()) {
    const std::string flag = word.substr(0, word.find('='));
    if (flag.starts_with("--") && flag != "--" && std::count(known.begin(), known.end(), flag) == 0)
      throw InputError(text("unknown flag {} for '{}'; {}", in_quotes(flag), command_.name, suggestion(flag, known)));
  }
}

void Invocation::parse() {
  option("--format", "FORMAT", output.format,
         output.is_summary ? "Print the summary on standard output, as table, json, md or html"
                           : "table, json, csv, md or html; for a verdict also junit, prometheus or drain (default: by "
                             "-o's extension, else table)",
         parse_format);
  if (!output.is_summary) option("-o,--output", "FILE", output.path, "Write the result to this file");
  // A misspelt flag is named first, as it may be what makes another word wrong or an option missing.
  try {
    app.parse(std::vector(words_.rbegin(), words_.rend()));
  } catch (const CLI::CallForHelp&) {
    throw;
  } catch (const CLI::ParseError& error) {
    refuse_unknown_flags();
    throw InputError(text("{}; see 'ringside {} --help'", error.what(), command_.name));
  } catch (const InputError&) {
    refuse_unknown_flags();
    throw;
  }
  if (output.is_summary && output.format == Format::csv)
    throw InputError("the summary has no CSV form; use table, json, md or html");
  if (output.is_summary && output.format > Format::html)
    throw InputError("the summary has no verdict; use table, json, md or html");
  std::vector<GivenWord> given;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& word : option->results()) given.push_back({option->get_name(), word});
  }
  check_outputs(given);
  output.rendering.command = command_.name;
  // A plan may hold secrets, and is never quoted.
  for (const GivenWord& word : given) {
    if (!command_.launches) output.rendering.inputs.push_back(word.word);
  }
}

}  // namespace ringside::cli
