#include "cli/options.h"

#include "core/units.h"

namespace ringside::cli {

int whole_number(const std::string& word) {
  const std::int64_t value = to_integer(word).value_or(-1);
  if (value < 0 || value > std::numeric_limits<int>::max()) throw Expected{"a whole number from 0 to 2,147,483,647"};
  return static_cast<int>(value);
}

double number(const std::string& word) {
  if (const std::optional<double> value = to_number(word)) return *value;
  throw Expected{"a number"};
}

double percentage(const std::string& word) {
  const double value = to_number(trim(word.substr(0, word.size() - (word.ends_with('%') ? 1 : 0)))).value_or(-1);
  if (value < 0) throw Expected{"a percentage, such as 5"};
  return value;
}

std::pair<std::string, std::string> two_sides(const std::string& word, const char* form) {
  const std::size_t at = word.find('=');
  if (at == std::string::npos || trim(word.substr(0, at)).empty() || trim(word.substr(at + 1)).empty())
    throw Expected{form};
  return {std::string(trim(word.substr(0, at))), std::string(trim(word.substr(at + 1)))};
}

CLI::Option* add_machine(Invocation& use, commands::MachineRequest& machine) {
  CLI::Option* option = use.option("--machine", "M", machine.file,
                                   "A built-in machine (see 'ringside machines'), a YAML file or a SimGrid XML file",
                                   [](const std::string& word) {
                                     if (word.empty()) throw Expected{"a name or a file"};
                                     return word;
                                   });
  use.option("--set", "KEY=VALUE", machine.overrides, "Change a value that 'ringside machines M' lists",
             [](const std::string& word) {
               const auto [key, value] = two_sides(word, "KEY=VALUE");
               return Override{commands::machine_key(key), value};
             });
  return option;
}

void add_size_and_faults(Invocation& use, commands::MachineRequest& machine) {
  const auto size = [&](const std::string& name, const char* help) {
    use.option("--" + name, "N", machine.overrides, help,
               [name](const std::string& word) {
                 return Override{commands::machine_key(name), std::to_string(whole_number(word))};
               })
        ->expected(1);
  };
  size("nodes", "Grow or shrink the machine to this many nodes");
  size("ranks-per-node", "By default one rank for each core or GPU");
  const auto fault = [&](const std::string& name, const char* value_name, const char* help) {
    use.option("--" + name, value_name, machine.overrides, help,
               [name](const std::string& word) { return Override{"faults." + commands::machine_key(name), word}; });
  };
  fault("slow-link", "LINK=2x", "What if this link were slower?");
  fault("dead-link", "LINK", "What if this link were dead? random:N or random:P% draws some");
  fault("dead-nic", "NODE:NIC", "What if this NIC were dead?");
  fault("slow-rank", "RANK=2x", "What if this rank's processor were slower?");
  fault("slow-node", "NODE=2x", "What if this node's processors and NICs were slower?");
}

void add_sweep(Invocation& use, std::vector<commands::Sweep>& sweeps) {
  const auto parse = [](const std::string& word) {
    const auto [key, list] = two_sides(word, "KEY=A,B,C");
    commands::Sweep sweep{key};
    if (list.find(',') == std::string::npos && std::count(list.begin(), list.end(), ':') == 2) {  // FIRST:LAST:FACTOR
      for (const std::uint64_t value : parse_sizes(list)) sweep.values.push_back(std::to_string(value));
    } else {
      for (const std::string_view value : split(list, ',')) sweep.values.emplace_back(value);
    }
    return sweep;
  };
  use.option("--sweep", "KEY=A,B", sweeps, "Run once for each value; KEY may be 'nodes' or 'machine' too", parse);
}

void add_log_options(Invocation& use, LogOptions& options) {
  // The value may be empty, as a cell may be.
  const auto column_and_value = [](const char* form) {
    return [form](const std::string& word) {
      const std::size_t at = word.find('=');
      if (at == std::string::npos || trim(word.substr(0, at)).empty()) throw Expected{form};
      return std::pair(lower(trim(word.substr(0, at))), std::string(trim(word.substr(at + 1))));
    };
  };
  use.option("--collective", "NAME", options.collective, "The collective, where a file doesn't name it",
             parse_collective);
  use.option("--ranks", "N", options.ranks, "The number of ranks, where a file doesn't give it", whole_number);
  use.option("--nodes", "N", options.nodes, "The number of nodes, where a file doesn't give it", whole_number);
  use.option("--column", "OURS=THEIRS", options.columns, "Map a CSV column, as in bytes=bytes_per_pe",
             column_and_value("OURS=THEIRS, as in bytes=bytes_per_pe"));
  use.option("--where", "COLUMN=VALUE", options.where, "Keep only the CSV rows, or the runs, with this value",
             column_and_value("COLUMN=VALUE"));
}

}  // namespace ringside::cli
