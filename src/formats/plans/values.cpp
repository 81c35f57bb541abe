#include "formats/plans/values.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "core/host_list.h"
#include "core/text.h"
#include "core/units.h"
#include "formats/logs/scan.h"
#include "formats/plans/host_file.h"

namespace ringside {
namespace {

constexpr std::size_t most_plan_variables = 500;
constexpr std::size_t longest_plan_value = 8192;

std::string subject_of(const Yaml& node) { return node.key.empty() ? "this" : in_quotes(node.key); }

bool made_of(std::string_view word, std::string_view punctuation) {
  return std::all_of(word.begin(), word.end(), [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.find(c) != std::string_view::npos;
  });
}

std::vector<std::string> split_outside_quotes(const Yaml& node) {
  std::vector<std::string> words;
  char quote = 0;
  bool in_word = false;
  for (const char c : node.scalar()) {
    if (quote == 0 && is_blank(c)) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw InputError(node.place, text("{} has a quote that is never closed", subject_of(node)));
  return words;
}

/// Launchers pass these on in a remote shell's command line, or start programs from them.
bool steers_launcher(std::string_view name) {
  return scan::starts_with_any(name, {"OMPI_MCA_", "PRTE_MCA_", "PMIX_MCA_"});
}

std::vector<PlanHost> hosts_of_item(const Yaml& item) {
  if (item.kind != Yaml::Kind::map) {
    std::vector<PlanHost> hosts;
    for (const std::string_view line : split(item.scalar(), '\n')) {
      for (PlanHost& host : hosts_in_line(line)) hosts.push_back(std::move(host));
      if (hosts.size() > most_plan_hosts) break;
    }
    if (hosts.empty()) throw InputError("a host is empty; expected a name, or a range such as gpu[01-16]");
    return hosts;
  }
  item.expect_keys({"name", "addr", "slots"});
  const Yaml* const address = given(item, "addr");
  const Yaml* const name = given(item, "name");
  std::vector<PlanHost> hosts = hosts_in_line(plan_text(address != nullptr ? *address : item.at("name")));
  std::vector<std::string> names;
  if (name != nullptr && address != nullptr)
    names = hosts.size() == 1 ? std::vector{plan_text(*name)} : expand_host_list(plan_text(*name));
  if (hosts.empty() || (!names.empty() && names.size() != hosts.size()))
    throw InputError("expected an address, and as many names as addresses");
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (!names.empty()) hosts[i].name = names[i];
    if (const Yaml* slots = given(item, "slots")) hosts[i].slots = slots->integer(1, most_plan_ranks_per_node);
  }
  return hosts;
}

}  // namespace

const Yaml* given(const Yaml& map, std::string_view key) {
  const Yaml* const found = map.find(key);
  return found != nullptr && found->kind != Yaml::Kind::null ? found : nullptr;
}

std::vector<Yaml> items_of(const Yaml& node) {
  if (node.kind != Yaml::Kind::list) return {node};
  std::vector<Yaml> items = node.children;
  for (Yaml& item : items) item.key = node.key;
  return items;
}

std::string plan_text(const Yaml& node) {
  const std::string& words = node.scalar();
  if (std::any_of(words.begin(), words.end(), [](unsigned char c) { return std::iscntrl(c) != 0; })) {
    throw InputError(node.place, text("{} has a control character; expected one line of text", subject_of(node)));
  }
  if (words.size() > longest_plan_value) {
    throw InputError(node.place, text("{} is longer than the limit of {} bytes", subject_of(node), longest_plan_value));
  }
  return words;
}

std::string plan_list_text(const Yaml& node) {
  std::vector<std::string> pieces;
  for (const Yaml& item : items_of(node)) pieces.push_back(plan_text(item));
  return join(pieces, ",");
}

std::string plan_word(const Yaml& node, std::string_view punctuation) {
  const std::string word = plan_text(node);
  if (word.empty() || word.front() == '-' || !made_of(word, punctuation)) {
    throw InputError(node.place, text("{} is {}; expected letters, digits and any of '{}', and no hyphen first",
                                      subject_of(node), in_quotes(word), punctuation));
  }
  return word;
}

std::string plan_path(const Yaml& node, const std::string& base_folder) {
  std::string path = plan_text(node);
  if (path.empty() || path.front() == '~' || path.front() == '$') {
    throw InputError(node.place, text("{} is {}; expected a path written out, as no shell expands it", subject_of(node),
                                      in_quotes(path)));
  }
  while (path.size() > 1 && path.back() == '/') path.pop_back();
  return path.front() == '/' ? path : base_folder + "/" + (path.starts_with("./") ? path.substr(2) : path);
}

std::string plan_program(const Yaml& node, const std::string& base_folder) {
  return node.scalar().find('/') == std::string::npos ? plan_word(node, "._-+") : plan_path(node, base_folder);
}

std::string plan_launcher_path(const Yaml& node, const std::string& base_folder) {
  Yaml whole = node;
  whole.value = plan_program(node, base_folder);
  return plan_word(whole, "._-+/@");
}

std::string plan_machine(const Yaml& node, const std::string& base_folder) {
  return node.scalar().find_first_of("./") == std::string::npos ? plan_text(node) : plan_path(node, base_folder);
}

std::vector<std::string> plan_library_path(const Yaml& node, const std::string& base_folder) {
  std::vector<std::string> folders;
  for (const Yaml& item : items_of(node)) folders.push_back(plan_path(item, base_folder));
  return folders;
}

std::vector<std::string> plan_options(const Yaml& node) {
  std::vector<Yaml> items = items_of(node);
  if (node.kind != Yaml::Kind::list) {
    items.clear();
    for (std::string& word : split_outside_quotes(node)) {
      items.push_back({.kind = node.kind, .key = node.key, .value = std::move(word), .place = node.place});
    }
  }
  std::vector<std::string> words;
  words.reserve(items.size());
  for (const Yaml& item : items) words.push_back(plan_text(item));
  return words;
}

std::vector<std::string> plan_ssh_options(const Yaml& node) {
  std::vector<std::string> words = plan_options(node);
  for (const std::string& word : words) {
    if (word.empty() || word.find(' ') != std::string::npos) {
      throw InputError(node.place, text("the ssh option {} has a blank, at which launchers would split it; write "
                                        "'-o Name=value', or put it in a file and give '-F FILE'",
                                        in_quotes(word)));
    }
  }
  return words;
}

Environment plan_environment(const Yaml& node) {
  if (node.map().size() > most_plan_variables) {
    throw InputError(node.place, text("more variables than the limit of {}", most_plan_variables));
  }
  Environment environment;
  for (const Yaml& entry : node.map()) {
    if (entry.key.empty() || is_digit(entry.key.front()) || !made_of(entry.key, "_")) {
      throw InputError(entry.place, text("{} is no name for a variable; expected letters, digits and underscores",
                                         in_quotes(entry.key)));
    }
    if (entry.kind == Yaml::Kind::null) continue;
    if (steers_launcher(entry.key) && entry.scalar().find_first_of("$`\"\\!") != std::string::npos) {
      throw InputError(entry.place, text("{} has one of $ ` \" \\ !, which Open MPI may hand to a remote shell",
                                         in_quotes(entry.key)));
    }
    environment.emplace_back(entry.key, plan_text(entry));
  }
  return environment;
}

std::map<Collective, Environment> plan_collective_environment(const Yaml& node) {
  std::map<Collective, Environment> environments;
  std::set<Collective> seen;
  for (const Yaml& entry : node.map()) environments[collective_of_key(entry, seen)] = plan_environment(entry);
  return environments;
}

std::vector<PlanHost> plan_hosts(const Yaml& node) {
  std::vector<PlanHost> hosts;
  std::set<std::string> known;
  for (const Yaml& item : items_of(node)) {
    at_place(item.place, [&] {
      for (const PlanHost& host : hosts_of_item(item)) {
        hosts.push_back(host);
        const bool fresh = known.insert("name " + host.name).second && known.insert(lower(host.address)).second;
        if (!fresh || hosts.size() > most_plan_hosts) refuse_repeated_hosts(hosts);
      }
    });
  }
  return hosts;
}

double plan_duration(const Yaml& node) {
  const std::string word = lower(node.scalar());
  for (const auto& [unit, seconds] : {std::pair<std::string_view, int>{"s", 1}, {"min", 60}, {"m", 60}, {"h", 3600}}) {
    if (!word.ends_with(unit)) continue;
    const double count = to_number(trim(word.substr(0, word.size() - unit.size()))).value_or(0);
    if (count > 0 && count * seconds < 1e7) return count * seconds;
  }
  throw InputError(node.place, text("the {} is {}; expected a time such as 90s, 30min or 2h", lower(node.key),
                                    in_quotes(node.value)));
}

double plan_share(const Yaml& node) {
  std::string_view word = node.scalar();
  const bool percent = word.ends_with('%');
  if (percent) word = trim(word.substr(0, word.size() - 1));
  const double share = to_number(word).value_or(0) / (percent ? 100 : 1);
  if (share > 0 && share <= 1) return share;
  throw InputError(node.place, text("{} is {}; expected a share such as 80%", subject_of(node), in_quotes(node.value)));
}

Collective collective_of_key(const Yaml& entry, std::set<Collective>& seen) {
  const Collective collective = at_place(entry.place, [&] { return parse_collective(entry.key); });
  if (!seen.insert(collective).second) throw InputError(entry.place, text("{} is given twice", name_of(collective)));
  return collective;
}

}  // namespace ringside
