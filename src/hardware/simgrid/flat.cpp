#include "hardware/simgrid/cluster.h"

namespace ringside::simgrid {
namespace {

/// Each host has one cable to a common switch, perhaps with a backbone inside it. No link is in a route twice.
class FlatZone : public Zone {
 public:
  FlatZone(const Cluster& cluster, PlatformBuilder& builder)
      : router_(cluster.max_hosts),
        cables_(
            cluster, router_,
            [name = cluster.host_name, id = cluster.id](std::uint32_t host) { return std::pair(name(host), id); },
            builder),
        backbone_(
            cluster.backbone, "backbone", 1, [id = cluster.id](std::uint32_t) { return id; }, builder),
        loopbacks_(cluster.loopback, "loopback", router_, cluster.host_name, builder),
        limiters_(cluster.limiter, "limiter", router_, cluster.host_name, builder) {}

  Gateways route(std::uint32_t from, std::uint32_t to, const Walk& walk) const override {
    if (from == to && loopbacks_.cross(from, walk)) return {};
    const LinkId up = cables_.link(from, true);
    const LinkId down = cables_.link(to, false);
    if (from != router_) {
      limiters_.cross(from, walk);
      walk.cross(up);
    }
    backbone_.cross(0, walk);
    if (to != router_) {
      if (down != up) walk.cross(down);
      if (to != from) limiters_.cross(to, walk);
    }
    return {};
  }

 private:
  std::uint32_t router_;
  Cables cables_;
  NodeLinks backbone_;
  NodeLinks loopbacks_;
  NodeLinks limiters_;
};

}  // namespace

ClusterZone make_flat(const Cluster& cluster, PlatformBuilder& builder) {
  return {std::make_unique<FlatZone>(cluster, builder), cluster.max_hosts};
}

}  // namespace ringside::simgrid
