#include "execute/predict/boundaries.h"

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "core/text.h"
#include "core/units.h"
#include "hardware/fabric.h"

namespace ringside {
namespace {

void add_rate(SideLinks& links, double count, double each, std::string_view what) {
  links.bytes_per_second += count * each;
  links.words += text("{}{}{} of {}", links.words.empty() ? "" : " + ", count == 1 ? "" : text("{:g} x ", count),
                      format_bandwidth(each), what);
}

void add_tree_rate(SideLinks& links, const Shape& shape, int hosts) {
  if (shape.tree.root != 0) add_rate(links, hosts, shape.tree.bytes_per_second, "the tree network");
}

/// A host fills no more NICs than its share, unless PCIe lets it reach its neighbours'.
int nics_in_use(const Machine& machine, const Level& outer, bool around_host, int hosts, int nodes) {
  const Shape& shape = machine.shape;
  const int per_host = (outer.nics + outer.hosts_per_member - 1) / outer.hosts_per_member;
  int in_reach = hosts > 1 || shape.ranks_per_node == 1 ? shape.nics_in_reach : 0;
  if (!around_host && machine.node && hosts < shape.ranks_per_node) in_reach = nics_in_reach(*machine.node, hosts);
  return std::min({outer.nics, nodes * shape.nics_per_node, std::max(per_host * hosts, in_reach)});
}

/// A member may hold ports of the levels above too, if the machine extends along them.
SideLinks links_of_member(const Machine& machine, std::size_t index, int hosts, int nodes) {
  const Shape& shape = machine.shape;
  const int member_hosts = shape.levels[index].hosts_per_member;
  SideLinks links;
  for (std::size_t at = index; at < shape.levels.size(); ++at) {
    const Level& outer = shape.levels[at];
    if (outer.members == 1) continue;
    const double line_rate = outer.bytes_per_second / outer.efficiency;
    if (outer.nics > 0) {
      add_rate(links, nics_in_use(machine, outer, member_hosts == 1, hosts, nodes), line_rate, "NICs");
    } else if (outer.kind == LevelKind::links || outer.kind == LevelKind::pcie) {
      add_rate(links, 1, outer.member_bytes_per_second / outer.efficiency, outer.name + " links");
    } else {
      add_rate(links, outer.member_bytes_per_second / outer.bytes_per_second, line_rate, outer.name + " links");
    }
  }
  add_tree_rate(links, shape, member_hosts);
  return links;
}

Boundary around_members(const Machine& machine, std::size_t index) {
  const Shape& shape = machine.shape;
  const auto reduces = [](const Level& level) { return level.first_reducer != 0; };
  return {index == 0 ? shape.host_noun : shape.levels[index - 1].name,
          [size = shape.levels[index].hosts_per_member](EndpointId host) { return static_cast<int>(host) / size; },
          [&machine, index](int hosts, int nodes) { return links_of_member(machine, index, hosts, nodes); },
          shape.tree.root != 0 ||
              std::any_of(shape.levels.begin() + static_cast<std::ptrdiff_t>(index), shape.levels.end(), reduces)};
}

/// Each side has `count` links at `rate`, and those of the tree network.
Boundary across_links(const Shape& shape, std::string noun, double count, double rate, std::string what) {
  const auto links_of = [&shape, count, rate, words = std::move(what)](int hosts, int /*nodes*/) {
    SideLinks links;
    add_rate(links, count, rate, words);
    add_tree_rate(links, shape, hosts);
    return links;
  };
  return {std::move(noun), nullptr, links_of, shape.tree.root != 0};
}

void add_trunk_cuts(const Shape& shape, std::vector<Boundary>& boundaries) {
  const Level& level = shape.levels.back();
  const std::int64_t station_hosts = level.nics > 0 ? shape.hosts_per_node : level.hosts_per_member;
  for (const TrunkCut& cut : level.fabric->cuts) {
    // A rack whose NVLink joins two blocks is a way around their trunks. So a side is made of whole members too.
    const std::int64_t block_hosts = cut.stations * station_hosts;
    const std::int64_t hosts = std::lcm<std::int64_t>(block_hosts, level.hosts_per_member);
    const std::int64_t blocks = hosts / block_hosts;
    if (cut.listed_leaves > 0 && level.hosts_per_member != station_hosts) continue;
    const std::string noun = blocks == 1 ? cut.noun : "block of " + counted(hosts / shape.hosts_per_node, "node");
    Boundary& boundary = boundaries.emplace_back(
        across_links(shape, noun, 1, static_cast<double>(blocks) * cut.bytes_per_second, cut.links));
    boundary.side_of = [&shape, hosts, leaves = cut.listed_leaves](EndpointId host) {
      return leaves > 0 ? shape.places->leaves[host / shape.hosts_per_node] / leaves : static_cast<int>(host / hosts);
    };
    boundary.above_switches = level.first_reducer != 0;
  }
}

void add_bisections(const Machine& machine, std::vector<Boundary>& boundaries) {
  const Shape& shape = machine.shape;
  const Level& level = shape.levels.back();
  if (level.kind != LevelKind::ring && level.kind != LevelKind::mesh && level.kind != LevelKind::torus) return;
  const auto links = std::find_if(machine.link_classes.begin(), machine.link_classes.end(), [&](const LinkClass& one) {
    return one.role == LinkClass::Role::direct && one.level + 1 == std::ssize(shape.levels);
  });
  if (links == machine.link_classes.end()) return;
  int stride = level.hosts_per_member;
  for (const int extent : level.dimensions) {
    const int cables = level.members / extent * (level.kind != LevelKind::mesh && extent > 2 ? 2 : 1);
    boundaries.push_back(across_links(shape, text("half of the {}", level.name), cables,
                                      links->bytes_per_second / level.efficiency, "links to the other half"));
    boundaries.back().side_of = [=](EndpointId host) {
      return static_cast<int>(host) / stride % extent < extent / 2 ? 0 : 1;
    };
    stride *= extent;
  }
}

}  // namespace

std::vector<Boundary> boundaries_of(const Machine& machine) {
  const std::vector<Level>& levels = machine.shape.levels;
  std::vector<Boundary> boundaries;
  if (levels.empty()) return boundaries;
  for (std::size_t level = levels.size(); level-- > 0;) {
    if (levels[level].members > 1) boundaries.push_back(around_members(machine, level));
  }
  add_trunk_cuts(machine.shape, boundaries);
  add_bisections(machine, boundaries);
  return boundaries;
}

std::optional<Boundary> memory_boundary(const Machine& machine) {
  for (const LinkClass& memory : machine.link_classes) {
    if (memory.role != LinkClass::Role::memory || machine.links[memory.first].fatpipe) continue;
    Boundary boundary = around_members(machine, 0);
    boundary.links_of = [&machine, rate = memory.bytes_per_second](int hosts, int nodes) {
      SideLinks links = links_of_member(machine, 0, hosts, nodes);
      add_rate(links, 1, rate, "memory");
      return links;
    };
    return boundary;
  }
  return std::nullopt;
}

}  // namespace ringside
