#include <algorithm>
#include <array>

#include "core/text.h"
#include "hardware/simgrid/cluster.h"

namespace ringside::simgrid {
namespace {

constexpr std::size_t max_fat_tree_levels = 20;

/// A generalised fat tree with destination-mod-k routing. A node's number within its level is
/// replica + replicas x subtree, where the subtree says which hosts lie below it.
class FatTreeZone : public Zone {
 public:
  FatTreeZone(const Cluster& cluster, const std::vector<std::vector<std::uint32_t>>& groups, std::uint32_t hosts,
              PlatformBuilder& builder)
      : first_position_(builder.fat_tree_hosts),
        loopbacks_(cluster.loopback, "loopback", hosts, cluster.host_name, builder),
        host_limiters_(cluster.limiter, "limiter", hosts, cluster.host_name, builder) {
    builder.fat_tree_hosts += hosts;
    Namer child_name = cluster.host_name;
    std::size_t nodes = hosts;
    std::uint32_t replicas = 1;
    for (std::size_t l = 0; l < groups[1].size(); ++l) {
      const std::uint32_t children = groups[1][l];
      const std::uint32_t parents = groups[2][l];
      const std::size_t uplinks = std::size_t{parents} * groups[3][l];
      const Namer name = [id = cluster.id, l](std::uint32_t node) { return text("{} switch {}.{}", id, l + 1, node); };
      const auto ends = [=](std::uint32_t cable) {
        const auto child = static_cast<std::uint32_t>(cable / uplinks);
        const auto uplink = static_cast<std::uint32_t>(cable % uplinks);
        const std::uint32_t subtree = child / replicas / children;
        const std::string parent = name(child % replicas + replicas * (uplink % parents + parents * subtree));
        return std::pair(child_name(child), uplinks == parents ? parent : text("{} #{}", parent, uplink / parents));
      };
      // Making the cables first refuses a level that is too large, before any product can overflow.
      const Cables cables(cluster, nodes * std::min<std::size_t>(uplinks, max_links + 1), ends, builder);
      nodes = nodes / children * parents;
      levels_.push_back({Radix(children), Radix(parents), Radix(groups[3][l]), replicas, cables,
                         NodeLinks(cluster.limiter, "limiter", nodes, name, builder)});
      replicas *= parents;
      child_name = name;
    }
  }

  Gateways route(std::uint32_t from, std::uint32_t to, const Walk& walk) const override {
    if (from == to && loopbacks_.cross(from, walk)) return {};
    std::array<Climb, max_fat_tree_levels> climbs;  // NOLINT(*-member-init): only the climbed levels are read
    descend(climbs, climb(from, to, climbs, walk), first_position_ + from, walk);
    host_limiters_.cross(to, walk);
    return {};
  }

 private:
  /// The switches of one level, and the cables below them.
  struct Level {
    Radix children;
    Radix parents;  // of each node below
    Radix parallel;
    std::uint32_t replicas_below = 1;
    Cables cables;
    NodeLinks limiters;

    LinkId link(std::uint32_t child, std::uint32_t parent, std::uint32_t cable, bool up) const {
      return cables.link((child * parallel.size() + cable) * parents.size() + parent, up);
    }
  };

  /// What the way up through a level leaves for the way down.
  struct Climb {
    std::uint32_t parent;        // which of its parents a node below chose
    std::uint32_t child;         // the node below on the destination's side
    std::uint32_t child_digit;   // which of the switch's children that is
    std::uint32_t switch_above;  // on the destination's side
  };
  using Climbs = std::array<Climb, max_fat_tree_levels>;

  /// Gives the number of levels climbed.
  std::size_t climb(std::uint32_t from, std::uint32_t to, Climbs& climbs, const Walk& walk) const {
    std::uint32_t choice = first_position_ + to;
    std::uint32_t replica = 0;
    const NodeLinks* limiters = &host_limiters_;
    for (std::size_t l = 0;; ++l) {
      const Level& level = levels_[l];
      const std::uint32_t parent = level.parents.remainder(choice);
      choice = level.parents.quotient(choice);
      const std::uint32_t node = replica + level.replicas_below * from;
      limiters->cross(node, walk);
      walk.cross(level.link(node, parent, level.parallel.remainder(choice), true));
      climbs[l] = {parent, replica + level.replicas_below * to, level.children.remainder(to)};
      replica += level.replicas_below * parent;
      from = level.children.quotient(from);
      to = level.children.quotient(to);
      climbs[l].switch_above = replica + level.replicas_below * level.parents.size() * to;
      if (from == to) return l + 1;
      limiters = &level.limiters;
    }
  }

  /// SimGrid searches a switch's ports onwards from the number of the port that it took on the level above.
  void descend(const Climbs& climbs, std::size_t height, std::uint32_t source_position, const Walk& walk) const {
    std::uint32_t port = UINT32_MAX;
    for (std::size_t l = height; l-- > 0;) {
      const Level& level = levels_[l];
      const Climb& step = climbs[l];
      std::uint32_t cable = port < step.child_digit ? 0 : level.parallel.size();
      if (port >= step.child_digit && port - step.child_digit < level.children.size() * (level.parallel.size() - 1)) {
        cable = (port - step.child_digit) / level.children.size() + 1;
      }
      if (cable == level.parallel.size()) cable = level.parallel.remainder(source_position);
      port = cable * level.children.size() + step.child_digit;
      walk.cross(level.link(step.child, step.parent, cable, false));
      level.limiters.cross(step.switch_above, walk);
    }
  }

  std::uint32_t first_position_;
  NodeLinks loopbacks_;
  NodeLinks host_limiters_;
  std::vector<Level> levels_;
};

}  // namespace

ClusterZone make_fat_tree(const Cluster& cluster, PlatformBuilder& builder) {
  constexpr std::string_view form =
      "'LEVELS;CHILDREN,...;PARENTS,...;CABLES,...', with a number for each of at most 20 levels";
  const auto groups = parse_topology_parameters(cluster, form);
  const auto has_each_level = [&](const std::vector<std::uint32_t>& group) { return group.size() == groups[0][0]; };
  if (groups.size() != 4 || groups[0].size() != 1 || groups[0][0] > max_fat_tree_levels ||
      !std::all_of(groups.begin() + 1, groups.end(), has_each_level)) {
    refuse_topology_parameters(cluster, form);
  }
  const std::uint32_t hosts = count_cluster_hosts(cluster, groups[1]);
  return {std::make_unique<FatTreeZone>(cluster, groups, hosts, builder), hosts};
}

}  // namespace ringside::simgrid
