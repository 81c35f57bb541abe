#include "hardware/node_places.h"

#include <algorithm>
#include <map>

#include "core/host_list.h"
#include "core/text.h"
#include "hardware/keys.h"

namespace ringside {

std::shared_ptr<const NodePlaces> read_node_places(const MachineSpec& spec) {
  const Section top(spec, "");
  if (!top.has("hosts")) {
    if (top.has("nodelist")) top.refuse("nodelist", "this machine's nodes have no names; list them under 'hosts'");
    return nullptr;
  }
  const auto expand = [&](const char* key, std::string_view list) {
    return at_place(top.place(key), [&] { return expand_host_list(list); });
  };
  NodePlaces all;
  std::map<std::string, int> leaves;
  const std::string hosts = top.word("hosts");
  int leaf = 0;
  for (const std::string_view list : split_blanks(hosts)) {
    const std::vector<std::string> names = expand("hosts", list);
    if (all.names.size() + names.size() > most_listed_hosts)
      top.refuse("hosts", text("there are more than the limit of {} hosts", with_commas(most_listed_hosts)));
    for (const std::string& name : names) {
      if (!leaves.emplace(name, leaf).second) top.refuse("hosts", text("{} is listed twice", in_quotes(name)));
      all.names.push_back(name);
      all.leaves.push_back(leaf);
    }
    all.largest_leaf = std::max(all.largest_leaf, static_cast<int>(names.size()));
    ++leaf;
  }
  if (top.has("nodelist")) {
    all.names = expand("nodelist", top.word("nodelist"));
    all.leaves.clear();
    for (const std::string& name : all.names) {
      const auto found = leaves.extract(name);
      if (!found) top.refuse("nodelist", text("{} is not among the hosts, or is named twice", in_quotes(name)));
      all.leaves.push_back(found.mapped());
    }
  }
  if (all.names.empty()) top.refuse("hosts", "expected a list of hosts for each leaf, such as gpu[01-16] gpu[17-32]");
  return std::make_shared<const NodePlaces>(std::move(all));
}

}  // namespace ringside
