#include <algorithm>

#include "core/text.h"
#include "hardware/simgrid/cluster.h"

namespace ringside::simgrid {
namespace {

/// Sets of equal size, with a cable between any two nodes of a set.
class DragonflyCliques {
 public:
  /// `name` is given a set, one of its nodes and the node at the cable's other end.
  using EndName = std::function<std::string(std::uint32_t, std::uint32_t, std::uint32_t)>;

  DragonflyCliques() = default;
  DragonflyCliques(const Cluster& cluster, std::size_t sets, std::size_t size, double width, const EndName& name,
                   PlatformBuilder& builder)
      : pairs_(size * (size - 1) / 2) {
    const auto ends = [name, pairs = pairs_](std::uint32_t cable) {
      const auto set = static_cast<std::uint32_t>(cable / pairs);
      auto low = static_cast<std::uint32_t>(cable % pairs);
      std::uint32_t high = 1;
      while (low >= high) low -= high++;
      return std::pair(name(set, low, high), name(set, high, low));
    };
    cables_ = Cables(cluster, sets * pairs_, ends, builder, width);
  }

  LinkId link(std::uint32_t set, std::uint32_t from, std::uint32_t to) const {
    const std::uint32_t high = std::max(from, to);
    return cables_.link(set * pairs_ + high * (high - 1) / 2 + std::min(from, to), from < to);
  }

 private:
  std::size_t pairs_ = 0;
  Cables cables_;
};

/// Groups of chassis of routers of hosts. Green cables join the routers of a chassis, black ones the same router of
/// a group's chassis, and blue ones the groups.
class DragonflyZone : public Zone {
 public:
  DragonflyZone(const Cluster& cluster, const std::vector<std::vector<std::uint32_t>>& groups, std::uint32_t hosts,
                PlatformBuilder& builder)
      : chassis_(groups[1][0]),
        blades_(groups[2][0]),
        nodes_(groups[3][0]),
        loopbacks_(cluster.loopback, "loopback", hosts, cluster.host_name, builder),
        host_limiters_(cluster.limiter, "limiter", hosts, cluster.host_name, builder) {
    const std::uint32_t group_count = groups[0][0];
    const std::uint32_t chassis = chassis_.size();
    const std::uint32_t blades = blades_.size();
    const auto name = [id = cluster.id](std::uint32_t group, std::uint32_t in_group, std::uint32_t blade) {
      return text("{} router {}.{}.{}", id, group, in_group, blade);
    };
    const Namer numbered = [=](std::uint32_t at) {
      return name(at / blades / chassis, at / blades % chassis, at % blades);
    };
    const auto host_ends = [numbered, host_name = cluster.host_name, nodes = nodes_](std::uint32_t host) {
      return std::pair(host_name(host), numbered(nodes.quotient(host)));
    };
    const auto green = [=](auto set, auto blade, auto) { return name(set / chassis, set % chassis, blade); };
    const auto black = [=](auto set, auto in_group, auto) { return name(set / blades, in_group, set % blades); };
    const auto blue = [=](auto, auto group, auto other) { return name(group, 0, other); };
    host_cables_ = Cables(cluster, hosts, host_ends, builder);
    router_limiters_ = NodeLinks(cluster.limiter, "limiter", nodes_.quotient(hosts), numbered, builder);
    green_ = DragonflyCliques(cluster, group_count * chassis, blades, groups[2][1], green, builder);
    black_ = DragonflyCliques(cluster, group_count * blades, chassis, groups[1][1], black, builder);
    blue_ = DragonflyCliques(cluster, 1, group_count, groups[0][1], blue, builder);
  }

  Gateways route(std::uint32_t from, std::uint32_t to, const Walk& walk) const override {
    if (from == to && loopbacks_.cross(from, walk)) return {};
    walk.cross(host_cables_.link(from, true));
    host_limiters_.cross(from, walk);
    Router at = router_of(from);
    const Router target = router_of(to);
    if (at.group != target.group) {
      go_green(at, target.group, walk);
      go_black(at, 0, walk);
      leave(at, blue_.link(0, at.group, target.group), walk);
      at = {target.group, 0, at.group};
    }
    // After this green hop SimGrid takes itself to be in chassis 0, wherever it was.
    if (go_green(at, target.blade, walk)) at.chassis = 0;
    go_black(at, target.chassis, walk);
    router_limiters_.cross(nodes_.quotient(to), walk);
    host_limiters_.cross(to, walk);
    walk.cross(host_cables_.link(to, false));
    return {};
  }

 private:
  struct Router {
    std::uint32_t group = 0;
    std::uint32_t chassis = 0;
    std::uint32_t blade = 0;
  };

  Router router_of(std::uint32_t host) const {
    const std::uint32_t router = nodes_.quotient(host);
    const std::uint32_t chassis = blades_.quotient(router);
    return {chassis_.quotient(chassis), chassis_.remainder(chassis), blades_.remainder(router)};
  }

  void leave(const Router& at, LinkId link, const Walk& walk) const {
    router_limiters_.cross((at.group * chassis_.size() + at.chassis) * blades_.size() + at.blade, walk);
    walk.cross(link);
  }

  bool go_green(Router& at, std::uint32_t blade, const Walk& walk) const {
    if (at.blade == blade) return false;
    leave(at, green_.link(at.group * chassis_.size() + at.chassis, at.blade, blade), walk);
    at.blade = blade;
    return true;
  }

  void go_black(Router& at, std::uint32_t chassis, const Walk& walk) const {
    if (at.chassis == chassis) return;
    leave(at, black_.link(at.group * blades_.size() + at.blade, at.chassis, chassis), walk);
    at.chassis = chassis;
  }

  Radix chassis_;  // in a group
  Radix blades_;   // routers in a chassis
  Radix nodes_;    // hosts on a router
  NodeLinks loopbacks_;
  NodeLinks host_limiters_;
  NodeLinks router_limiters_;
  Cables host_cables_;
  DragonflyCliques green_;
  DragonflyCliques black_;
  DragonflyCliques blue_;
};

}  // namespace

ClusterZone make_dragonfly(const Cluster& cluster, PlatformBuilder& builder) {
  constexpr std::string_view form = "'GROUPS,BLUE;CHASSIS,BLACK;ROUTERS,GREEN;HOSTS', with no more groups than routers";
  const auto groups = parse_topology_parameters(cluster, form);
  if (groups.size() != 4 || groups[0].size() != 2 || groups[1].size() != 2 || groups[2].size() != 2 ||
      groups[3].size() != 1 || groups[0][0] > groups[2][0]) {
    refuse_topology_parameters(cluster, form);
  }
  const std::uint32_t hosts = count_cluster_hosts(cluster, {groups[0][0], groups[1][0], groups[2][0], groups[3][0]});
  return {std::make_unique<DragonflyZone>(cluster, groups, hosts, builder), hosts};
}

}  // namespace ringside::simgrid
