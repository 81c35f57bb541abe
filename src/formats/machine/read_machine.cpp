#include <algorithm>

#include "core/text.h"
#include "formats/machine/catalogue.h"
#include "formats/machine/machine_file.h"
#include "hardware/keys.h"

namespace ringside {
namespace {

constexpr std::size_t most_machine_constants = 1000;
constexpr std::size_t most_machine_levels = 16;

std::vector<std::string> key_names(std::string_view section, std::vector<std::string> others = {}) {
  for (const Key& key : keys_of(section)) others.emplace_back(key.name);
  return others;
}

/// `--set` takes these keys bare, and so people write them at the top of a file.
void refuse_misplaced_key(const Yaml& entry, const std::vector<std::string>& known) {
  const std::string key = lower(entry.key);
  if (std::find(known.begin(), known.end(), key) != known.end()) return;
  const bool constant = key == "gpus" || key == "nics" || key == "nic_bandwidth" || key == "nic_latency";
  if (!constant && key_at("levels.any." + key) == nullptr) return;
  throw InputError(entry.place,
                   text("unknown key {0} at the top: it belongs {1}. Without this line, 'ringside machines FILE --set "
                        "{2}=VALUE --save NEW' writes it in its place",
                        in_quotes(entry.key), constant ? "under 'constants'" : "to one of the 'levels'", key));
}

/// Names end up in dotted paths and in the names of links.
std::string checked_name(std::string_view name, const Place& place) {
  std::string plain = lower(name);
  const auto allowed = [](char c) { return (c >= 'a' && c <= 'z') || is_digit(c) || c == '_'; };
  if (plain.empty() || is_digit(plain[0]) || !std::all_of(plain.begin(), plain.end(), allowed)) {
    throw InputError(place,
                     text("{} is not a name; expected a letter and then letters, digits or '_'", in_quotes(name)));
  }
  return plain;
}

/// A link may be written as [0, 1, 50GB/s], or as {from: 0, to: 1, bandwidth: 50GB/s}.
std::string list_item_text(const Yaml& item) {
  std::vector<std::string> words;
  if (item.kind == Yaml::Kind::list) {
    for (const Yaml& word : item.children) words.push_back(word.scalar());
  } else if (item.kind == Yaml::Kind::map) {
    item.expect_keys({"from", "to", "bandwidth", "latency"});
    words = {item.at("from").scalar(), item.at("to").scalar()};
    for (const char* key : {"bandwidth", "latency"}) {
      if (const Yaml* value = item.find(key)) words.push_back(value->scalar());
    }
  } else {
    return item.scalar();
  }
  return join(words, " ");
}

std::string setting_value_text(const Yaml& node, const Key* key) {
  const bool may_be_list = key == nullptr || key->kind == ValueKind::list || key->kind == ValueKind::shape;
  if (!may_be_list || node.kind == Yaml::Kind::scalar) return std::string(trim(node.scalar()));
  std::vector<std::string> items;
  items.reserve(node.children.size());
  for (const Yaml& item : node.children) {
    items.push_back(node.kind == Yaml::Kind::map ? text("{}={}", item.key, item.scalar()) : list_item_text(item));
  }
  return join(items, key != nullptr && key->kind == ValueKind::shape ? "x" : ", ");
}

Setting read_setting(const Yaml& node, const std::string& path) {
  const Key* key = key_at(path);
  Setting setting{.path = path, .place = node.place};
  const bool is_pairs =
      key != nullptr && key->kind == ValueKind::list && node.kind == Yaml::Kind::map && node.find("value") == nullptr;
  if (node.kind != Yaml::Kind::map || is_pairs) {
    setting.value = setting_value_text(node, key);
    return setting;
  }
  node.expect_keys({"value", "source", "datasheet", "range"});
  setting.value = setting_value_text(node.at("value"), key);
  setting.place = node.at("value").place;
  if (const Yaml* source = node.find("source")) setting.source = trim(source->scalar());
  if (const Yaml* datasheet = node.find("datasheet")) setting.datasheet = datasheet->scalar();
  if (const Yaml* range = node.find("range")) {
    if (range->list().size() != 2)
      throw InputError(range->place, "expected a range of two values, such as [1us, 10us]");
    setting.least = range->list()[0].scalar();
    setting.most = range->list()[1].scalar();
  }
  return setting;
}

void read_section(const Yaml& node, const std::string& section, MachineSpec& spec) {
  const bool is_level = section.starts_with("levels.");
  node.expect_keys(key_names(section, is_level ? std::vector<std::string>{"name"} : std::vector<std::string>{}));
  for (const Yaml& entry : node.map()) {
    const std::string key = lower(entry.key);
    node.find(key);  // refuses a key that is repeated in another case
    if (!is_level || key != "name") spec.settings.push_back(read_setting(entry, text("{}.{}", section, key)));
  }
}

void read_levels(const Yaml& levels, bool has_board, MachineSpec& spec) {
  if (levels.kind == Yaml::Kind::scalar) levels.list();
  if (levels.children.size() > most_machine_levels) {
    throw InputError(levels.place, text("there are more than the limit of {} levels", most_machine_levels));
  }
  for (const Yaml& level : levels.children) {
    level.expect_keys(key_names("levels.any", {"name"}));
    const std::string name =
        checked_name(levels.kind == Yaml::Kind::map ? level.key : level.at("name").scalar(), level.place);
    if (Section(spec, "levels." + name).exists())
      throw InputError(level.place, text("two levels are named '{}'", name));
    if (!has_board) level.at("size");
    read_section(level, "levels." + name, spec);
  }
}

void read_constants(const Yaml& constants, MachineSpec& spec) {
  if (constants.map().size() > most_machine_constants) {
    throw InputError(constants.place, text("there are more than the limit of {} constants", most_machine_constants));
  }
  for (const Yaml& constant : constants.map()) {
    constants.find(constant.key);
    spec.settings.push_back(read_setting(constant, "constants." + checked_name(constant.key, constant.place)));
  }
}

/// Setting a constant that nothing uses would change nothing, without a word.
void refuse_unused_constants(const MachineSpec& spec) {
  std::vector<const Setting*> used;
  for (const Setting& setting : spec.settings) {
    if (!setting.path.starts_with("constants.")) used.push_back(spec.resolve(setting.path));
  }
  for (const Setting& setting : spec.settings) {
    if (!setting.path.starts_with("constants.") || std::find(used.begin(), used.end(), &setting) != used.end())
      continue;
    build_machine(spec);  // if its name was misspelt where it is used, that is the better message
    throw InputError(setting.place, text("nothing uses the constant '{0}'; expected a key whose value is {0}",
                                         setting.path.substr(setting.path.find('.') + 1)));
  }
}

/// In format 1, `adaptive` is another word for `spread`.
void keep_meaning_of_adaptive(MachineSpec& spec) {
  for (const std::string& level : spec.level_names()) {
    const Setting* routing = spec.resolve(text("levels.{}.routing", level));
    if (routing != nullptr && equal_ignoring_case(routing->value, "adaptive"))
      spec.find(routing->path)->value = "spread";
  }
}

}  // namespace

MachineSpec read_machine_spec(const Yaml& document) {
  const Yaml* format = document.find("format");
  const auto number = format != nullptr ? format->integer(1, 1 << 30) : 1;
  if (number > machine_file_format) {
    throw InputError(format->place,
                     text("the file has format {}, and this release reads up to {}; use a later Ringside",
                          format->value, machine_file_format));
  }
  MachineSpec spec{.file = document.place.file, .settings = read_settings(document), .catalogue = builtin_catalogue};
  if (document.find("host") == nullptr && document.find("gpu") == nullptr) document.at("levels");
  if (number == 1 && spec.find("gpu") == nullptr) keep_meaning_of_adaptive(spec);
  inherit_parts(spec);
  refuse_unused_constants(spec);
  return spec;
}

std::vector<Setting> read_section_settings(const Yaml& node, const std::string& section) {
  MachineSpec spec;
  read_section(node, section, spec);
  return std::move(spec.settings);
}

std::vector<Setting> read_settings(const Yaml& document) {
  const std::vector<std::string> sections = {"host", "pcie", "tree_network", "software", "nccl", "faults"};
  std::vector<std::string> known = key_names("", {"format", "constants", "levels"});
  known.insert(known.end(), sections.begin(), sections.end());
  for (const Yaml& entry : document.map()) refuse_misplaced_key(entry, known);
  document.expect_keys(known);

  MachineSpec spec;
  for (const Yaml& entry : document.map()) {
    const std::string key = lower(entry.key);
    document.find(key);
    if (key == "constants") {
      read_constants(entry, spec);
    } else if (key == "levels") {
      read_levels(entry, document.find("gpu") != nullptr, spec);
    } else if (std::find(sections.begin(), sections.end(), key) != sections.end()) {
      read_section(entry, key, spec);
    } else if (key != "format") {
      spec.settings.push_back(read_setting(entry, key));
    }
  }
  return std::move(spec.settings);
}

}  // namespace ringside
