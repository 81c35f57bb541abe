// Groups of routers, fully connected within a group and between groups (Kim, Dally, Scott and Abts, ISCA 2008).
// As in their balanced design, a router has twice its ports' bandwidth towards its group, and a group has its ports'
// bandwidth, less any oversubscription, towards the other groups.
//
// Static and hashed routing take minimal routes, over single cables. The others pool a router's local links, and a
// group's global links. They differ in what they pay for a detour through a third group, which takes two global cables
// where the direct way takes one:
//
//   spread     Nothing.
//   valiant    Every message goes by a random one of the g groups, and so crosses 2 (g - 1) / g cables on average.
//   adaptive   Only what the direct cables can't carry takes detours, as under UGAL.
//
// Adaptive routing depends on the load, but a route here may not. So it is modelled by limits. Let a group have global
// links of G in all, and c to each other group. If it sends D to k groups, then D - k c takes detours. Those borrow
// cables from other groups, which are taken to borrow as much in return. So D + (D - k c) <= G, or D <= (G + k c) / 2.
// Each such limit is a link that the messages to those k groups cross. There is one for each single group, and for
// overlapping runs of 2, 4, 8... neighbouring groups.

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/text.h"
#include "hardware/topologies/graph.h"

namespace ringside {
namespace {

// Slingshot's largest layout: 16 of a switch's 64 ports face the nodes, and 32 switches make a group.
constexpr int usual_router_radix = 64;

struct DragonflySizes {
  int nodes_per_router = 1;
  int routers = 1;  // per group
  int groups = 1;
  int cables = 1;  // between two groups
  LinkClass local;
  LinkClass global;
};

DragonflySizes dragonfly_sizes(const WiringPlan& plan) {
  DragonflySizes sizes;
  const int radix = plan.keys.count("radix", usual_router_radix);
  sizes.nodes_per_router = plan.keys.count("nodes_per_router", std::max(1, radix / 4 / plan.nics));
  sizes.routers = plan.keys.count("routers_per_group", radix / 2);
  sizes.groups = static_cast<int>(divided_up(plan.stations, std::int64_t{sizes.nodes_per_router} * sizes.routers));
  const double router_rate = plan.level.bytes_per_second * sizes.nodes_per_router * plan.nics;
  const double pair_rate =
      router_rate * sizes.routers / plan.keys.value("oversubscription").value_or(1) / std::max(1, sizes.groups - 1);
  sizes.cables = static_cast<int>(std::clamp(std::ceil(pair_rate / plan.bytes_per_second - 1e-9), 1.0, 1e6));
  sizes.local = {.role = LinkClass::Role::trunk,
                 .words = "links within dragonfly groups",
                 .bytes_per_second = std::max(plan.bytes_per_second, 2 * router_rate / std::max(1, sizes.routers - 1)),
                 .latency_seconds = plan.latency_seconds};
  sizes.global = {.role = LinkClass::Role::trunk,
                  .words = "links between dragonfly groups",
                  .bytes_per_second = pair_rate / sizes.cables,
                  .latency_seconds = plan.keys.value("global_latency").value_or(plan.latency_seconds)};
  return sizes;
}

Fabric dragonfly_parts(const WiringPlan& plan, const DragonflySizes& sizes) {
  const std::int64_t routers = sizes.groups > 1 ? sizes.routers : divided_up(plan.stations, sizes.nodes_per_router);
  const std::int64_t locals =
      (routers - 1) * std::llround(std::min(sizes.local.bytes_per_second / plan.bytes_per_second, 1e6));
  const std::int64_t globals = std::int64_t{sizes.cables} * (sizes.groups - 1);
  Fabric fabric{.switches = {{"router", sizes.groups * routers, std::int64_t{sizes.nodes_per_router} * plan.nics,
                              locals + divided_up(globals, routers)}},
                .trunk_cables = sizes.groups * (routers * locals + globals) / 2};
  fabric.doubt = plan.doubt_about(fabric, plan.keys.has("nodes_per_router") || plan.keys.has("routers_per_group")
                                              ? "Raise the radix, or change nodes_per_router and routers_per_group."
                                              : "Raise the radix: a router needs about four ports for each of its "
                                                "NICs, and a group a cable to every other.");
  if (sizes.groups == 1) return fabric;
  plan.remark_on_slowed_cables(fabric, "links between two groups", sizes.cables,
                               sizes.global.bytes_per_second * sizes.cables);
  fabric.cuts = {{"dragonfly group", sizes.nodes_per_router * routers, 0,
                  static_cast<double>(globals) * sizes.global.bytes_per_second / plan.level.efficiency,
                  "global links"}};
  return fabric;
}

class PooledDragonflyWiring : public Wiring {
 public:
  PooledDragonflyWiring(const WiringPlan& plan, const DragonflySizes& sizes)
      : nodes_per_router_(sizes.nodes_per_router), routers_(sizes.routers), groups_(sizes.groups) {
    const auto pool = [&](LinkClass links, int owners, std::int64_t cables, const char* noun, const char* kind) {
      links.bytes_per_second *= cables;
      links.cables = static_cast<int>(cables);
      return plan.add_links(links, cables == 0 ? 0 : 2 * owners, [=, prefix = plan.prefix](int unit, int index) {
        return text("{}{}{}.{}.{}", prefix(unit), noun, index / 2, kind, index % 2 == 0 ? "out" : "in");
      });
    };
    // A message crosses one cable, but two pools: each has half the cable's latency.
    DragonflySizes halved = sizes;
    halved.local.latency_seconds /= 2;
    halved.global.latency_seconds /= 2;
    local_ = pool(halved.local, sizes.groups * routers_, routers_ - 1, "router", "locals");
    global_ = pool(halved.global, sizes.groups, std::int64_t{sizes.cables} * (sizes.groups - 1), "group", "globals");
    local_latency_seconds_ = routers_ > 1 ? sizes.local.latency_seconds : 0;
    if (groups_ < 3) return;
    if (plan.level.detours == Detours::adaptive) add_detour_limits(plan, sizes);
    if (plan.level.detours != Detours::valiant) return;
    global_share_ = 2.0 * (groups_ - 1) / groups_;
    detour_latency_seconds_ = sizes.global.latency_seconds + local_latency_seconds_;
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    const int source = from.station / nodes_per_router_;
    const int target = to.station / nodes_per_router_;
    if (source == target) return;
    const auto cross = [&](const LinkBlock& block, int index, double cables = 1) {
      const LinkId link = crossing.link(block, index);
      if (!crossing.alive(link)) crossing.cut_by({link});
      crossing.cross(link);
      crossing.route.hops.back().share *= cables;
    };
    if (routers_ > 1) cross(local_, 2 * source);
    if (source / routers_ != target / routers_) {
      cross(global_, 2 * (source / routers_), global_share_);
      cross(global_, 2 * (target / routers_) + 1, global_share_);
      crossing.route.latency_seconds += local_latency_seconds_ + detour_latency_seconds_;  // a local hop in each group
      if (!limits_.empty()) cross_detour_limits(crossing, source / routers_, target / routers_);
    }
    if (routers_ > 1) cross(local_, 2 * target + 1);
  }

 private:
  /// For each group, one link for each run of other groups. The runs begin `stride` groups apart, and wrap around.
  struct DetourLimits {
    int stride = 1;
    int runs = 1;
    bool overlap = false;  // each run is two strides long
    LinkBlock links;
  };

  void add_detour_limits(const WiringPlan& plan, const DragonflySizes& sizes) {
    const int others = groups_ - 1;
    const double pair_rate = sizes.global.bytes_per_second * sizes.cables;
    global_rate_ = pair_rate * others;
    for (int width = 1; width < others; width *= 2) {
      const int stride = std::max(1, width / 2);
      const auto runs = static_cast<int>(divided_up(others, stride));
      const LinkClass links{.role = LinkClass::Role::detour,
                            .words = "direct ways and detours between dragonfly groups",
                            .bytes_per_second = (global_rate_ + width * pair_rate) / 2};
      const auto name = [=, prefix = plan.prefix](int unit, int index) {
        return text("{}group{}.detours{}x{}", prefix(unit), index / runs, index % runs, width);
      };
      limits_.push_back({stride, runs, width > 1, plan.add_links(links, std::int64_t{groups_} * runs, name)});
    }
  }

  void cross_detour_limits(const Crossing& crossing, int source, int target) const {
    const int ahead = (target - source + groups_) % groups_ - 1;
    // Faulty cables lower the limits as they do the pool.
    const double left = std::min(crossing.machine.links[crossing.link(global_, 2 * source)].bytes_per_second,
                                 crossing.machine.links[crossing.link(global_, 2 * target + 1)].bytes_per_second);
    const double share = crossing.share * (crossing.machine.faulty_links.empty() ? 1 : global_rate_ / left);
    for (const DetourLimits& limits : limits_) {
      const int run = ahead / limits.stride;
      const std::int64_t first = std::int64_t{source} * limits.runs;
      crossing.route.hops.push_back({crossing.link(limits.links, first + run), share});
      if (limits.overlap)
        crossing.route.hops.push_back(
            {crossing.link(limits.links, first + (run + limits.runs - 1) % limits.runs), share});
    }
  }

  int nodes_per_router_;
  int routers_;
  int groups_;
  double global_share_ = 1;  // cables that a message crosses
  double detour_latency_seconds_ = 0;
  double global_rate_ = 0;  // of a healthy group
  std::vector<DetourLimits> limits_;
  double local_latency_seconds_ = 0;
  LinkBlock local_;
  LinkBlock global_;
};

class DragonflyWiring : public Wiring {
 public:
  DragonflyWiring(const WiringPlan& plan, const DragonflySizes& sizes) : sizes_(sizes), routing_(plan.level.routing) {
    const int routers = sizes.routers;
    local_ = plan.add_links(sizes.local, std::int64_t{sizes.groups} * routers * (routers - 1),
                            [routers, prefix = plan.prefix](int unit, int index) {
                              const int from = index / (routers - 1);
                              const int to = from - from % routers + nth_other(from % routers, index % (routers - 1));
                              return text("{0}router{1}->{0}router{2}", prefix(unit), from, to);
                            });
    const int cables = sizes.cables;
    const int others = sizes.groups - 1;
    global_ = plan.add_links(sizes.global, std::int64_t{sizes.groups} * others * cables,
                             [cables, others, prefix = plan.prefix](int unit, int index) {
                               const int from = index / cables / others;
                               return text("{0}group{1}->{0}group{2}#{3}", prefix(unit), from,
                                           nth_other(from, index / cables % others), index % cables);
                             });
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    const int source = from.station / sizes_.nodes_per_router;
    const int target = to.station / sizes_.nodes_per_router;
    const RouteMark mark(crossing);
    for_each_link(crossing, source, target, choice_of(crossing.hash, to), [&](LinkId link) { crossing.cross(link); });
    if (!mark.undo_if_blocked()) return;
    const auto edges_of = [&](int router, std::vector<Graph::Edge>& edges) { add_edges(crossing, router, edges); };
    go_around(crossing, {sizes_.groups * sizes_.routers, edges_of}, source, target, routing_);
  }

  void count(const Crossing& crossing, std::span<const Passage> passages,
             std::span<std::uint32_t> counts) const override {
    for (const Passage& passage : passages) {
      for_each_link(crossing, passage.from.station / sizes_.nodes_per_router,
                    passage.to.station / sizes_.nodes_per_router, choice_of(passage.hash, passage.to),
                    [&](LinkId link) { ++counts[link]; });
    }
  }

 private:
  std::uint64_t choice_of(std::uint64_t hash, Port to) const {
    return routing_ == Routing::hashed ? hash : to.station + to.nic * 7919;
  }

  /// The minimal route between two routers.
  template <typename Visit>
  void for_each_link(const Crossing& crossing, int source, int target, std::uint64_t choice, Visit visit) const {
    const int source_group = source / sizes_.routers;
    const int target_group = target / sizes_.routers;
    int at = source;
    if (source_group != target_group) {
      const int cable = static_cast<int>(choice % sizes_.cables);
      const int port = global_port(source_group, target_group, cable);
      const int gateway = router_at(source_group, port);
      if (gateway != source) visit(local_link(crossing, source, gateway));
      visit(global_link(crossing, source_group, port));
      at = router_at(target_group, global_port(target_group, source_group, cable));
    }
    if (at != target) visit(local_link(crossing, at, target));
  }

  static int nth_other(int self, int index) { return index + (index >= self); }
  int global_port(int group, int other, int cable) const { return (other - (other > group)) * sizes_.cables + cable; }
  int router_at(int group, int port) const { return group * sizes_.routers + port % sizes_.routers; }

  LinkId local_link(const Crossing& crossing, int from, int to) const {
    return crossing.link(local_, from * (sizes_.routers - 1) + to % sizes_.routers - (to > from));
  }
  LinkId global_link(const Crossing& crossing, int group, int port) const {
    return crossing.link(global_, group * (sizes_.groups - 1) * sizes_.cables + port);
  }

  void add_edges(const Crossing& crossing, int router, std::vector<Graph::Edge>& edges) const {
    const int group = router / sizes_.routers;
    for (int other = group * sizes_.routers; other < (group + 1) * sizes_.routers; ++other) {
      if (other != router) edges.push_back({other, local_link(crossing, router, other)});
    }
    for (int port = router % sizes_.routers; port < (sizes_.groups - 1) * sizes_.cables; port += sizes_.routers) {
      const int other = nth_other(group, port / sizes_.cables);
      edges.push_back(
          {router_at(other, global_port(other, group, port % sizes_.cables)), global_link(crossing, group, port)});
    }
  }

  DragonflySizes sizes_;
  Routing routing_;
  LinkBlock local_;
  LinkBlock global_;
};

}  // namespace

std::unique_ptr<Wiring> wire_dragonfly(const WiringPlan& plan) {
  const DragonflySizes sizes = dragonfly_sizes(plan);
  std::unique_ptr<Wiring> wiring;
  if (plan.level.routing == Routing::spread) {
    wiring = std::make_unique<PooledDragonflyWiring>(plan, sizes);
  } else {
    wiring = std::make_unique<DragonflyWiring>(plan, sizes);
  }
  wiring->fabric = dragonfly_parts(plan, sizes);
  const int routers_in_use = static_cast<int>(divided_up(plan.stations, sizes.nodes_per_router));
  wiring->top_latency_seconds =
      (routers_in_use > 1 ? sizes.local.latency_seconds : 0) + (sizes.groups > 1 ? sizes.global.latency_seconds : 0);
  return wiring;
}

}  // namespace ringside
