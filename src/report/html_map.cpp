#include "report/html_map.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <string>

#include "core/host_list.h"
#include "core/shortened.h"
#include "core/text.h"

namespace ringside {
namespace {

using MapObject = kainjow::mustache::object;
using MapList = kainjow::mustache::list;

/// Up to this many nodes are drawn with their names; more are small squares.
constexpr std::size_t most_named_nodes = 128;
/// A larger leaf takes the whole width of the page.
constexpr std::size_t most_in_narrow_leaf = 64;

std::string class_of_state(ClusterMap::State state) {
  return std::array{"untested", "good", "unjudged", "affected", "bad"}.at(static_cast<std::size_t>(state));
}

std::string with_note(ClusterMap::State state, const std::string& note) {
  return text("{}{}{}", words_for(state), note.empty() ? "" : ": ", note);
}

std::string listed_on_map(const std::vector<std::string>& hosts) {
  constexpr std::size_t longest_list = 240;
  return shortened(compact_host_list(hosts), longest_list);
}

MapObject node_section(const ClusterMap& map, const ClusterMap::Host& host) {
  MapList rails;
  std::string title = text("{}, {}", host.name, with_note(host.state, host.note));
  for (const ClusterMap::State state : host.rails) {
    if (state > ClusterMap::State::good) title += text("; {} {}", rail_name(map, rails.size()), words_for(state));
    rails.emplace_back("rail_state", class_of_state(state));
  }
  return {{"name", host.name}, {"state", class_of_state(host.state)}, {"title", title}, {"node_rails", rails}};
}

MapObject leaf_section(const ClusterMap& map, const LeafOfMap& leaf, bool named, bool only) {
  MapList nodes;
  std::vector<std::string> names;
  for (const ClusterMap::Host* host : leaf.hosts) {
    nodes.emplace_back(node_section(map, *host));
    names.push_back(host->name);
  }
  MapList remarks;
  const auto remark = [&](ClusterMap::State state, const std::string& words) {
    remarks.emplace_back(MapObject{{"state", class_of_state(state)}, {"words", words}});
  };
  if (leaf.part.state > ClusterMap::State::good)
    remark(leaf.part.state, leaf.part.name + " " + with_note(leaf.part.state, leaf.part.note));
  for (const LeafOfMap::Remark& one : leaf.remarks) {
    const bool on_tiles = named && one.words == words_for(one.state);
    if (one.state > ClusterMap::State::good && !on_tiles)
      remark(one.state, one.words + ": " + listed_on_map(one.hosts));
  }
  constexpr std::size_t longest_range = 40;
  const std::string range = named ? "" : compact_host_list(names);
  return {{"name", leaf.part.name.empty() && !only ? "leaf unknown" : leaf.part.name},
          {"range", range.size() > longest_range ? counted(std::ssize(names), "node") : range},
          {"state", class_of_state(leaf.part.state)},
          {"wide", kainjow::mustache::data(nodes.size() > most_in_narrow_leaf)},
          {"nodes", nodes},
          {"remarks", remarks}};
}

}  // namespace

kainjow::mustache::data map_section(const ClusterMap& map) {
  const bool named = map.hosts.size() <= most_named_nodes;
  const std::vector<LeafOfMap> all = leaves_of(map);
  MapList leaves;
  for (const LeafOfMap& leaf : all) leaves.emplace_back(leaf_section(map, leaf, named, all.size() == 1));
  MapList rails;
  for (const ClusterMap::Part& rail : map.rails) {
    const std::string words = rail.state == ClusterMap::State::good ? "" : " " + with_note(rail.state, rail.note);
    rails.emplace_back(
        MapObject{{"state", class_of_state(rail.state)}, {"words", rail_name(map, rails.size()) + words}});
  }
  std::map<ClusterMap::State, int, std::greater<>> counts;
  std::size_t longest_name = 0;
  for (const ClusterMap::Host& host : map.hosts) {
    ++counts[host.state];
    longest_name = std::max(longest_name, host.name.size());
  }
  MapList legend;
  for (const auto& [state, count] : counts) {
    legend.emplace_back(
        MapObject{{"state", class_of_state(state)}, {"words", text("{} {}", with_commas(count), words_for(state))}});
  }
  const bool has_rails =
      std::any_of(map.hosts.begin(), map.hosts.end(), [](const ClusterMap::Host& host) { return !host.rails.empty(); });
  return MapObject{{"size", named ? "named" : "dense"},
                   {"longest_name", std::to_string(longest_name)},
                   {"caption", counted(std::ssize(map.hosts), "node")},
                   {"has_rails", kainjow::mustache::data(has_rails)},
                   {"legend", legend},
                   {"rails", rails},
                   {"leaves", leaves}};
}

}  // namespace ringside
