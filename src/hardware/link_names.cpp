#include "hardware/link_names.h"

#include <algorithm>
#include <unordered_map>

#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

/// Everything that a user may call the link of this name.
void list_link_aliases(const std::string& name, std::vector<std::string>& aliases) {
  aliases = {name, cable_name(name)};
  if (const std::size_t arrow = name.find("->"); arrow != std::string::npos) {
    const std::size_t end = std::min(name.find('#'), name.size());
    const std::string from = name.substr(0, arrow);
    const std::string to = name.substr(arrow + 2, end - arrow - 2);
    aliases.push_back(text("{}-{}{}", to, from, name.substr(end)));
    if (end < name.size()) aliases.insert(aliases.end(), {text("{}-{}", from, to), text("{}-{}", to, from)});
  } else if (const std::size_t uplink = name.rfind(".uplink"); uplink != std::string::npos) {
    aliases.push_back(name.substr(0, uplink) + ".uplinks");
  }
  std::sort(aliases.begin(), aliases.end());
  aliases.erase(std::unique(aliases.begin(), aliases.end()), aliases.end());
}

}  // namespace

std::string cable_name(std::string_view link_name) {
  for (const std::string_view way : {".out", ".in"}) {
    if (link_name.ends_with(way)) link_name.remove_suffix(way.size());
  }
  std::string name(link_name);
  if (const std::size_t arrow = name.find("->"); arrow != std::string::npos) name.erase(arrow + 1, 1);
  return name;
}

std::vector<std::vector<NamedLink>> find_links(const Machine& machine, const std::vector<std::string>& names) {
  struct Wish {
    std::size_t name;
    std::optional<std::int64_t> cable;
  };
  std::unordered_multimap<std::string, Wish> wishes;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const std::string& name = names[index];
    wishes.emplace(name, Wish{index});
    // It may be one cable of a pool, as leaf0.uplink3 is of leaf0.uplinks.
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    if (const auto cable = to_integer(name.substr(digits)))
      wishes.emplace(name.substr(0, digits) + "s", Wish{index, cable});
  }
  std::vector<std::vector<NamedLink>> found(names.size());
  std::vector<std::string> aliases;
  for (LinkId link = 0; link < machine.links.size() && !names.empty(); ++link) {
    const std::string name = lower(machine.topology->link_name(link));
    if (name.empty()) continue;
    list_link_aliases(name, aliases);
    for (const std::string& alias : aliases) {
      for (auto [wish, end] = wishes.equal_range(alias); wish != end; ++wish) {
        const std::optional<std::int64_t> cable = wish->second.cable;
        const LinkClass* links = class_of(machine, link);
        if (cable && (links == nullptr || *cable >= links->cables || alias != cable_name(name))) continue;
        found[wish->second.name].push_back({link, cable});
      }
    }
  }
  return found;
}

std::string example_link_names(const Machine& machine) {
  constexpr std::size_t max_examples = 8;
  std::vector<std::string> names;
  const auto add = [&](LinkId link) {
    if (names.size() < max_examples) names.push_back(cable_name(machine.topology->link_name(link)));
  };
  for (const LinkClass& links : machine.link_classes) {
    if (links.role != LinkClass::Role::detour) add(links.first);
  }
  // A SimGrid platform has no classes of links, and its first is the loopback.
  if (names.empty() && !machine.links.empty()) {
    names.push_back(in_quotes(machine.topology->link_name(static_cast<LinkId>(machine.links.size() - 1))));
    names.emplace_back("or 0-1 for the first link from host 0 to host 1");
  }
  return join(names, ", ");
}

}  // namespace ringside
