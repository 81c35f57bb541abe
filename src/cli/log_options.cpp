#include "cli/log_options.h"

#include "cli/output.h"
#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

std::pair<std::string, std::string> log_option_pair(std::string_view option, std::string_view given,
                                                    std::string_view shape) {
  const std::size_t equals = given.find('=');
  if (equals == std::string_view::npos || trim(given.substr(0, equals)).empty())
    throw InputError(text("{} {}: expected {}", option, in_quotes(given), shape));
  return {lower(trim(given.substr(0, equals))), std::string(trim(given.substr(equals + 1)))};
}

}  // namespace

std::vector<Argument> LogArguments::after(std::vector<Argument> arguments) {
  arguments.push_back({"--collective", &collective, "NAME", "The collective, where a file doesn't name it"});
  arguments.push_back({"--ranks", &ranks, "N", "The number of ranks, where a file doesn't give it"});
  arguments.push_back({"--nodes", &nodes, "N", "The number of nodes, where a file doesn't give it"});
  arguments.push_back({"--column", &columns, "OURS=THEIRS", "Map a CSV column, as in bytes=bytes_per_pe"});
  arguments.push_back({"--where", &where, "COLUMN=VALUE", "Keep only the CSV rows, or the runs, with this value"});
  return arguments;
}

LogOptions LogArguments::options() const {
  for (const std::optional<int>& count : {ranks, nodes}) {
    if (count && (*count < 1 || *count > most_ranks))
      throw InputError(text("--ranks and --nodes take 1 to {}, not {}", with_commas(most_ranks), *count));
  }
  if (ranks && nodes && *nodes > *ranks) throw InputError("--nodes can't be more than --ranks");
  LogOptions result{.ranks = ranks, .nodes = nodes};
  if (collective) result.collective = parse_collective(*collective);
  for (const std::string& given : columns)
    result.columns.insert(log_option_pair("--column", given, "OURS=THEIRS, as in bytes=bytes_per_pe"));
  for (const std::string& given : where) result.where.push_back(log_option_pair("--where", given, "COLUMN=VALUE"));
  return result;
}

void warn_about(const Logs& logs) {
  for (const Finding& note : logs.notes) {
    const std::string place = note.evidence.empty() ? "" : to_string(note.evidence.front()) + ": ";
    warn(place + note.message + (note.next_step.empty() ? "" : " " + note.next_step));
  }
}

}  // namespace ringside
