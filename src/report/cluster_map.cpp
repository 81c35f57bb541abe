#include "report/cluster_map.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/text.h"

namespace ringside {
namespace {

void add_map_remark(LeafOfMap& leaf, ClusterMap::State state, const std::string& words, const std::string& host) {
  const auto found =
      std::find_if(leaf.remarks.begin(), leaf.remarks.end(), [&](const auto& one) { return one.words == words; });
  (found == leaf.remarks.end() ? leaf.remarks.emplace_back(LeafOfMap::Remark{state, words}) : *found)
      .hosts.push_back(host);
}

}  // namespace

std::string_view words_for(ClusterMap::State state) {
  return std::array{"not tested", "good", "can't tell", "affected", "at fault"}.at(static_cast<std::size_t>(state));
}

std::string rail_name(const ClusterMap& map, std::size_t rail) {
  return rail < map.rails.size() && !map.rails[rail].name.empty() ? map.rails[rail].name : text("rail {}", rail);
}

std::vector<LeafOfMap> leaves_of(const ClusterMap& map) {
  std::vector<LeafOfMap> leaves;
  std::map<std::string_view, std::size_t> numbers;
  for (const ClusterMap::Host& host : map.hosts) {
    const auto [number, fresh] = numbers.emplace(host.leaf, leaves.size());
    if (fresh) leaves.push_back({.part = {.name = host.leaf}});
    LeafOfMap& leaf = leaves[number->second];
    leaf.hosts.push_back(&host);
    add_map_remark(leaf, host.state, std::string(words_for(host.state)), host.name);
    for (std::size_t rail = 0; rail < host.rails.size(); ++rail) {
      const ClusterMap::State state = host.rails[rail];
      // What holds for the whole rail is said once, of the rail.
      const bool shared = rail < map.rails.size() && map.rails[rail].state >= state;
      if (state > ClusterMap::State::good && !shared)
        add_map_remark(leaf, state, text("NIC on {} {}", rail_name(map, rail), words_for(state)), host.name);
    }
  }
  for (const ClusterMap::Part& part : map.leaves) {
    if (const auto number = numbers.find(part.name); number != numbers.end()) leaves[number->second].part = part;
  }
  for (LeafOfMap& leaf : leaves)
    std::stable_sort(leaf.remarks.begin(), leaf.remarks.end(), [](auto& a, auto& b) { return a.state > b.state; });
  return leaves;
}

}  // namespace ringside
