// Groups of routers, fully connected within a group and between groups (Kim, Dally, Scott and Abts, ISCA 2008).
// As in their balanced design, a router has twice its ports' bandwidth towards its group, and a group has its ports'
// bandwidth, less any oversubscription, towards the other groups.
//
// Static and hashed routing take minimal routes. Spread routing stands for adaptive routing at its best: it pools a
// router's local links, and a group's global links, and doesn't charge for the longer ways.

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "hardware/topologies/graph.h"

namespace ringside {
namespace {

// Slingshot's largest layout: 16 of a switch's 64 ports face the nodes, and 32 switches make a group.
constexpr int usual_router_ports = 16;
constexpr int usual_routers_per_group = 32;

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
  sizes.nodes_per_router = plan.keys.count("nodes_per_router", std::max(1, usual_router_ports / plan.nics));
  sizes.routers = plan.keys.count("routers_per_group", usual_routers_per_group);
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

class PooledDragonflyWiring : public Wiring {
 public:
  PooledDragonflyWiring(const WiringPlan& plan, const DragonflySizes& sizes)
      : nodes_per_router_(sizes.nodes_per_router), routers_(sizes.routers) {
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
  }

  void route(const Crossing& crossing, Port from, Port to) const override {
    const int source = from.station / nodes_per_router_;
    const int target = to.station / nodes_per_router_;
    if (source == target) return;
    const auto cross = [&](const LinkBlock& block, int index) {
      const LinkId link = crossing.link(block, index);
      if (!crossing.alive(link)) crossing.cut_by({link});
      crossing.cross(link);
    };
    if (routers_ > 1) cross(local_, 2 * source);
    if (source / routers_ != target / routers_) {
      cross(global_, 2 * (source / routers_));
      cross(global_, 2 * (target / routers_) + 1);
      crossing.route.latency_seconds += local_latency_seconds_;  // there is a local hop in each group
    }
    if (routers_ > 1) cross(local_, 2 * target + 1);
  }

 private:
  int nodes_per_router_;
  int routers_;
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
    const int source_group = source / sizes_.routers;
    const int target_group = target / sizes_.routers;
    const RouteMark mark(crossing);
    int at = source;
    if (source_group != target_group) {
      const std::uint64_t choice = routing_ == Routing::hashed ? crossing.hash : to.station + to.nic * 7919;
      const int cable = static_cast<int>(choice % sizes_.cables);
      const int port = global_port(source_group, target_group, cable);
      const int gateway = router_at(source_group, port);
      if (gateway != source) crossing.cross(local_link(crossing, source, gateway));
      crossing.cross(global_link(crossing, source_group, port));
      at = router_at(target_group, global_port(target_group, source_group, cable));
    }
    if (at != target) crossing.cross(local_link(crossing, at, target));
    if (!mark.undo_if_blocked()) return;
    const auto edges_of = [&](int router, std::vector<Graph::Edge>& edges) { add_edges(crossing, router, edges); };
    go_around(crossing, {sizes_.groups * sizes_.routers, edges_of}, source, target, routing_);
  }

 private:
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
  const int routers_in_use = static_cast<int>(divided_up(plan.stations, sizes.nodes_per_router));
  wiring->top_latency_seconds =
      (routers_in_use > 1 ? sizes.local.latency_seconds : 0) + (sizes.groups > 1 ? sizes.global.latency_seconds : 0);
  return wiring;
}

}  // namespace ringside
