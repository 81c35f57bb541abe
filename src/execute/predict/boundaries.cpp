#include "execute/predict/boundaries.h"

#include <algorithm>

#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

void add_rate(Boundary& boundary, double count, double each, std::string_view what) {
  boundary.bytes_per_second += count * each;
  boundary.links += text("{}{}{} of {}", boundary.links.empty() ? "" : " + ", count == 1 ? "" : text("{:g} x ", count),
                         format_bandwidth(each), what);
}

void add_tree_rate(Boundary& boundary, const Shape& shape, int hosts) {
  if (shape.tree.root == 0) return;
  add_rate(boundary, hosts, shape.tree.bytes_per_second, "the tree network");
  boundary.network_reduces = true;
}

/// The ports of `outer` that some hosts of one of its members can use. A host fills no more NICs than its share.
void add_port_rates(Boundary& boundary, const Shape& shape, const Level& outer, int hosts_in_use) {
  const double line_rate = outer.bytes_per_second / outer.efficiency;
  const std::string links = outer.name + " links";
  if (outer.nics > 0) {
    const int per_host = (outer.nics + outer.hosts_per_member - 1) / outer.hosts_per_member;
    add_rate(boundary,
             std::min(outer.nics, std::max(per_host * hosts_in_use,
                                           hosts_in_use > 1 || shape.ranks_per_node == 1 ? shape.nics_in_reach : 0)),
             line_rate, "NICs");
  } else if (outer.kind == LevelKind::links || outer.kind == LevelKind::pcie) {
    add_rate(boundary, 1, outer.member_bytes_per_second / outer.efficiency, links);
  } else {
    add_rate(boundary, outer.member_bytes_per_second / outer.bytes_per_second, line_rate, links);
  }
}

/// A member may hold ports of the levels above too, if the machine extends along them.
Boundary around_members(const Shape& shape, std::size_t index) {
  const int hosts = shape.levels[index].hosts_per_member;
  const int nodes = (hosts + shape.hosts_per_node - 1) / shape.hosts_per_node;
  const int in_use = std::min(hosts, nodes * std::min(shape.ranks_per_node, shape.hosts_per_node));
  Boundary boundary{index == 0 ? shape.host_noun : shape.levels[index - 1].name,
                    [hosts](EndpointId host) { return static_cast<int>(host) / hosts; }};
  for (std::size_t outer = index; outer < shape.levels.size(); ++outer) {
    const Level& level = shape.levels[outer];
    if (level.members > 1) add_port_rates(boundary, shape, level, in_use);
    boundary.network_reduces = boundary.network_reduces || level.first_reducer != 0;
  }
  add_tree_rate(boundary, shape, hosts);
  return boundary;
}

void add_bisections(const Shape& shape, std::vector<Boundary>& boundaries) {
  const Level& level = shape.levels.back();
  if (level.kind != LevelKind::ring && level.kind != LevelKind::mesh && level.kind != LevelKind::torus) return;
  if (level.nics > 0) return;  // the links between its routers have a rate of their own
  int stride = level.hosts_per_member;
  for (const int extent : level.dimensions) {
    const int lines = level.members / extent;
    Boundary boundary{text("half of the {}", level.name),
                      [=](EndpointId host) { return static_cast<int>(host) / stride % extent < extent / 2 ? 0 : 1; }};
    add_rate(boundary, lines * (level.kind != LevelKind::mesh && extent > 2 ? 2 : 1),
             level.bytes_per_second / level.efficiency, "links to the other half");
    add_tree_rate(boundary, shape, lines * ((extent + 1) / 2) * level.hosts_per_member);
    boundaries.push_back(std::move(boundary));
    stride *= extent;
  }
}

}  // namespace

std::vector<Boundary> boundaries_of(const Shape& shape) {
  std::vector<Boundary> boundaries;
  for (std::size_t level = shape.levels.size(); level-- > 0;) {
    if (shape.levels[level].members > 1) boundaries.push_back(around_members(shape, level));
  }
  if (!shape.levels.empty()) add_bisections(shape, boundaries);
  return boundaries;
}

std::optional<Boundary> memory_boundary(const Machine& machine) {
  for (const LinkClass& links : machine.link_classes) {
    if (links.role != LinkClass::Role::memory || machine.links[links.first].fatpipe) continue;
    Boundary boundary = around_members(machine.shape, 0);
    add_rate(boundary, 1, links.bytes_per_second, "memory");
    return boundary;
  }
  return std::nullopt;
}

}  // namespace ringside
