#include "formats/machine/load.h"

#include <sys/stat.h>

#include <span>

#include "core/embedded_file.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/line_reader.h"
#include "formats/machine/dumps.h"
#include "formats/machine/machine_file.h"
#include "formats/simgrid/platform.h"
#include "hardware/faults.h"
#include "hardware/keys.h"

namespace ringside {

std::span<const EmbeddedFile> builtin_machine_files();

namespace {

std::string builtin_name_of(const EmbeddedFile& file) { return std::string(file.name.substr(0, file.name.rfind('.'))); }

const EmbeddedFile* find_builtin_machine(const std::string& name) {
  for (const EmbeddedFile& file : builtin_machine_files()) {
    if (equal_ignoring_case(builtin_name_of(file), name)) return &file;
  }
  return nullptr;
}

bool is_regular_file(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

/// "h100" or "p5.48xlarge" means a machine that has such a word in its name, however near another spelling is.
std::string machines_like(const std::string& name) {
  const std::vector<std::string> names = builtin_machine_names();
  const std::string word = lower(name.substr(0, name.find('.')));
  std::vector<std::string> alike;
  for (const std::string& one : names) {
    if (text("-{}-", one).find(text("-{}-", word)) != std::string::npos) alike.push_back(in_quotes(one));
  }
  if (!alike.empty()) return text("did you mean {}?", join(alike, " or "));
  const std::string hint = suggestion(lower(name), names);
  return hint.ends_with('?') ? hint : "'ringside machines' lists the built-in ones";
}

Yaml machine_document(const InputFile& given) {
  if (given.contents) return read_yaml(given);
  const std::string& name = given.name;
  if (const EmbeddedFile* file = find_builtin_machine(name))
    return parse_yaml(std::string(file->text), builtin_name_of(*file));
  // An instance type, such as p5.48xlarge, has a digit after its dot.
  const std::size_t mark = name.find_first_of("./");
  const bool looks_like_a_path =
      mark != std::string::npos && (name.find('/') != std::string::npos || !is_digit(name[mark + 1]));
  if (name != "-" && !looks_like_a_path && !is_regular_file(name)) {
    throw InputError(text("{} is neither a built-in machine nor a file; {}", in_quotes(name), machines_like(name)));
  }
  return read_yaml(name);
}

Machine load_platform(const InputFile& file, const std::vector<Override>& overrides) {
  MachineSpec own{.file = file.name};
  std::vector<std::string> options;
  for (const Override& change : overrides) {
    const std::string key = change.key.substr(change.key.starts_with("faults.") ? 7 : 0);
    if (key == "nodes" || key == "ranks_per_node" || key_at("faults." + key) != nullptr) {
      apply(own, change);
    } else {
      options.push_back(text("{}:{}", change.key, change.value));
    }
  }
  Machine machine = read_simgrid_platform(file, options);
  const Section top(own, "");
  const int hosts = static_cast<int>(machine.hosts.size());
  machine.shape.nodes = top.count("nodes", hosts);
  if (machine.shape.nodes > hosts) top.refuse("nodes", text("the platform has only {}", counted(hosts, "host")));
  machine.shape.ranks_per_node = top.count("ranks_per_node", 1);
  if (std::int64_t{machine.shape.nodes} * machine.shape.ranks_per_node > most_ranks) {
    top.refuse("ranks_per_node", text("that makes more than the limit of {} ranks", with_commas(most_ranks)));
  }
  const Section faults(own, "faults");
  if (faults.has("dead_link"))
    faults.refuse("dead_link", "a SimGrid platform has fixed routes, which can't avoid a link");
  apply_faults(faults, machine);
  return machine;
}

}  // namespace

std::vector<std::string> builtin_machine_names() {
  std::vector<std::string> names;
  for (const EmbeddedFile& file : builtin_machine_files()) names.push_back(builtin_name_of(file));
  return names;
}

bool is_simgrid_platform(const InputFile& file) {
  if (!file.contents && find_builtin_machine(file.name) != nullptr) return false;
  if (is_topology_xml(file)) return false;
  if (lower(file.name).ends_with(".xml")) return true;
  if (!file.contents && !is_regular_file(file.name)) return false;  // a pipe can be read only once
  LineReader reader(file);
  std::string_view line;
  while (reader.next(line)) {
    if (!trim(line).empty()) return trim(line).starts_with('<') && !trim(line).starts_with("<<");
  }
  return false;
}

MachineSpec load_machine_spec(const InputFile& file, const std::vector<Override>& overrides) {
  if (is_simgrid_platform(file)) {
    throw InputError({file.name}, "this is a SimGrid platform; expected a built-in machine or a Ringside YAML file");
  }
  const bool builtin = !file.contents && find_builtin_machine(file.name) != nullptr;
  const std::optional<ClusterDumps> dumps = builtin ? std::nullopt : read_dumps(file);
  const auto given = [&](std::string_view key) {
    std::string value;
    for (const Override& change : overrides) value = equal_ignoring_case(change.key, key) ? change.value : value;
    return value;
  };
  MachineSpec spec =
      dumps ? machine_from(*dumps, given("gpu"), lower(given("stack"))) : read_machine_spec(machine_document(file));
  for (const Override& change : overrides) {
    apply(spec, change);
    const std::string remedy = text("; --set {}=", change.key);
    std::erase_if(spec.notes, [&](const std::string& note) { return note.find(remedy) != std::string::npos; });
    std::erase_if(spec.doubts, [&](const MachineDoubt& doubt) {
      return change.key == doubt.key || change.key.ends_with("." + doubt.key);
    });
  }
  return spec;
}

Machine load_machine(const InputFile& file, const std::vector<Override>& overrides) {
  return is_simgrid_platform(file) ? load_platform(file, overrides) : build_machine(load_machine_spec(file, overrides));
}

}  // namespace ringside
