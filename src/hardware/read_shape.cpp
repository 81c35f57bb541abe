#include "hardware/read_shape.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/text.h"
#include "core/units.h"
#include "hardware/node_places.h"
#include "hardware/wiring.h"

namespace ringside {
namespace {

constexpr std::size_t max_dimensions = 22;  // a hypercube of most_ranks

bool has_dimensions(LevelKind kind) { return kind == LevelKind::mesh || kind == LevelKind::torus; }

std::vector<int> read_dimensions(const Section& keys) {
  if (!keys.has("size")) keys.refuse("size", "this key is missing");
  const std::string size = lower(keys.word("size"));
  std::vector<int> dimensions;
  std::int64_t members = 1;
  for (const std::string_view word : split(size, 'x')) {
    const std::int64_t extent = to_integer(word).value_or(0);
    members *= std::clamp<std::int64_t>(extent, 0, most_ranks + 1);
    if (members < 1 || members > most_ranks || dimensions.size() == max_dimensions) {
      keys.refuse("size", text("{} is not a size; expected a count such as 8 or a shape such as 4x4, of 1 to {} in all",
                               in_quotes(size), with_commas(most_ranks)));
    }
    dimensions.push_back(static_cast<int>(extent));
  }
  return dimensions;
}

void read_routing(const Section& keys, Level& level) {
  const std::string name = lower(keys.word("routing", "spread"));
  if (name == "static") {
    level.routing = Routing::fixed;
  } else if (name == "hashed" || name == "ecmp") {
    level.routing = Routing::hashed;
  } else if (name == "adaptive" || name == "ugal" || name == "valiant") {
    if (level.kind == LevelKind::dragonfly) level.detours = name == "valiant" ? Detours::valiant : Detours::adaptive;
  } else if (name != "spread") {
    keys.refuse("routing", text("unknown routing {}; {}", in_quotes(name),
                                suggestion(name, {"static", "hashed", "spread", "adaptive", "valiant"})));
  }
}

/// As many dimensions as before, as even as the factors of `members` allow, the longest where the longest was.
std::vector<int> reshaped(const std::vector<int>& old, int members) {
  std::vector<int> sizes;
  for (std::size_t left = old.size(); left > 0; --left) {
    int size = static_cast<int>(std::pow(members, 1.0 / left) + 1e-9);
    while (members % size != 0) --size;
    sizes.push_back(size);
    members /= size;
  }
  std::sort(sizes.begin(), sizes.end());
  std::vector<std::size_t> order(old.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](auto a, auto b) { return std::pair(old[a], a) < std::pair(old[b], b); });
  std::vector<int> dimensions(old.size());
  for (std::size_t rank = 0; rank < order.size(); ++rank) dimensions[order[rank]] = sizes[rank];
  return dimensions;
}

/// The 2 of torus-2d, or 0.
std::size_t dimensions_in_name(const std::string& topology) {
  const std::size_t at = topology.find_first_of("123456789");
  return at == std::string::npos ? 0 : topology[at] - '0';
}

Level read_level(const MachineSpec& spec, const std::string& name, int hosts_per_member) {
  const Section keys(spec, "levels." + name);
  Level level{.name = name, .hosts_per_member = hosts_per_member};
  level.kind = at_place(keys.place("topology"), [&] { return topology_entry(keys.word("topology", "switch")).kind; });
  read_routing(keys, level);
  level.dimensions = read_dimensions(keys);
  level.members = std::accumulate(level.dimensions.begin(), level.dimensions.end(), 1, std::multiplies<>());
  const std::size_t named = has_dimensions(level.kind) ? dimensions_in_name(keys.word("topology")) : 1;
  if (named != 0 && named != level.dimensions.size())
    level.dimensions = reshaped(std::vector<int>(named), level.members);
  if (std::int64_t{level.members} * hosts_per_member > most_ranks) {
    keys.refuse("size", text("the machine has more than the limit of {} hosts", with_commas(most_ranks)));
  }
  return level;
}

int read_hosts_per_node(const Section& host, const Shape& shape) {
  int hosts = shape.host_noun == "node" || shape.levels.empty() ? 1 : shape.levels.back().hosts_per_member;
  for (const Level& level : shape.levels) {
    if (level.name == "node") hosts = level.hosts_per_unit();
  }
  hosts = host.count("per_node", hosts);
  const auto fits = [&](const Level& level) {
    return level.hosts_per_unit() % hosts == 0 || hosts % level.hosts_per_unit() == 0;
  };
  const int all = shape.levels.empty() ? 1 : shape.levels.back().hosts_per_unit();
  if (hosts > all || !std::all_of(shape.levels.begin(), shape.levels.end(), fits)) {
    host.refuse("per_node", text("nodes of {} don't fit the sizes of the levels", counted(hosts, "host")));
  }
  return hosts;
}

/// Only the nodes of one block share a rack's NVLink. Racks are all alike, so a job is spread evenly over its blocks.
void shrink_racks_to_blocks(const Section& top, Shape& shape) {
  if (!shape.places || !top.flag("blocks", false) || shape.levels.size() != 2) return;
  const std::vector<int>& leaves = shape.places->leaves;
  const int nodes = std::min(top.count("nodes", most_ranks), static_cast<int>(leaves.size()));
  const std::set<int> blocks(leaves.begin(), leaves.begin() + nodes);
  const auto hosts = static_cast<int>(divided_up(nodes, std::ssize(blocks))) * shape.hosts_per_node;
  Level& rack = shape.levels.front();
  if (blocks.size() == 1 || rack.kind != LevelKind::one_switch || hosts >= rack.members) return;
  rack.dimensions = {hosts};
  rack.members = shape.levels.back().hosts_per_member = hosts;
}

void resize_to_nodes(const Section& top, Shape& shape) {
  const int own = shape.levels.empty() ? 1 : shape.levels.back().hosts_per_unit() / shape.hosts_per_node;
  const int named = shape.places ? static_cast<int>(shape.places->names.size()) : own;
  shape.nodes = top.count("nodes", named);
  if (shape.places && shape.nodes > named)
    top.refuse("nodes", text("the machine names only {}", counted(named, "host")));
  if (shape.nodes == own) return;
  if (shape.levels.empty() || shape.levels.back().name == "node") {
    top.refuse("nodes", "this machine is a single node; add a level that joins nodes");
  }
  const std::int64_t hosts = std::int64_t{shape.nodes} * shape.hosts_per_node;
  if (hosts > most_ranks) top.refuse("nodes", text("that is more than the limit of {} hosts", with_commas(most_ranks)));
  Level& outer = shape.levels.back();
  if (outer.kind == LevelKind::links) {
    if (shape.nodes > own) top.refuse("nodes", text("a list of links can't grow beyond its {}", counted(own, "node")));
    return;
  }
  const int members = static_cast<int>(divided_up(hosts, outer.hosts_per_member));
  if (members != outer.members) outer.dimensions = reshaped(outer.dimensions, members);
  outer.members = members;
}

/// The level that says so has the NICs; failing that, the first one that joins nodes, if it has switches.
void place_nics(const MachineSpec& spec, Shape& shape) {
  Level* chosen = nullptr;
  for (Level& level : shape.levels) {
    const Section keys(spec, "levels." + level.name);
    if (!keys.has("nics")) continue;
    if (chosen != nullptr) keys.refuse("nics", text("only one level may have NICs, and '{}' has", chosen->name));
    if (level.hosts_per_member < shape.hosts_per_node) keys.refuse("nics", "NICs belong on a level that joins nodes");
    chosen = &level;
    shape.nics_per_node = keys.count("nics", 1);
  }
  if (chosen == nullptr) {
    const auto first = std::find_if(shape.levels.begin(), shape.levels.end(), [&](const Level& level) {
      return level.hosts_per_member >= shape.hosts_per_node && level.name != "node";
    });
    if (first == shape.levels.end() || !topology_entry(first->kind).switched) return;
    chosen = &*first;
    shape.nics_per_node = 1;
  }
  chosen->nics = shape.nics_per_node * (chosen->hosts_per_member / shape.hosts_per_node);
}

}  // namespace

Shape read_shape(const MachineSpec& spec) {
  const Section top(spec, "");
  const Section host(spec, "host");
  Shape shape;
  for (const std::string& name : spec.level_names()) {
    shape.levels.push_back(read_level(spec, name, shape.levels.empty() ? 1 : shape.levels.back().hosts_per_unit()));
  }
  const bool nodes_hold_hosts = Section(spec, "levels.node").exists() || host.has("per_node");
  shape.host_noun = lower(host.word("name", nodes_hold_hosts ? "host" : "node"));
  if (nodes_hold_hosts && shape.host_noun == "node")
    host.refuse("name", "a node is made of hosts here; name them otherwise");
  shape.host_model = host.word("model");
  shape.hosts_per_node = read_hosts_per_node(host, shape);
  shape.places = read_node_places(spec);
  shrink_racks_to_blocks(top, shape);
  resize_to_nodes(top, shape);
  place_nics(spec, shape);

  const std::int64_t slots = std::int64_t{shape.hosts_per_node} * host.count("cores", 1);
  const auto ranks_per_node = static_cast<std::int64_t>(top.value("ranks_per_node").value_or(slots));
  if (ranks_per_node * shape.nodes > most_ranks) {
    top.refuse("nodes", text("{} of {} are more than the limit of {} ranks", counted(shape.nodes, "node"),
                             counted(ranks_per_node, "rank"), with_commas(most_ranks)));
  }
  shape.ranks_per_node = static_cast<int>(ranks_per_node);
  return shape;
}

std::string node_noun_of(const Shape& shape) {
  const auto named_node = [](const Level& level) { return level.name == "node"; };
  if (std::any_of(shape.levels.begin(), shape.levels.end(), named_node)) return "node";
  if (shape.hosts_per_node == 1) return shape.host_noun;
  for (const Level& level : shape.levels) {
    if (level.hosts_per_unit() == shape.hosts_per_node) return level.name;
  }
  return "node";
}

}  // namespace ringside
