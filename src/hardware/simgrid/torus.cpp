#include "hardware/simgrid/cluster.h"

namespace ringside::simgrid {
namespace {

/// Each host owns, in every dimension, the cable to its next neighbour. Routes correct one dimension after another.
class TorusZone : public Zone {
 public:
  TorusZone(const Cluster& cluster, const std::vector<std::uint32_t>& sizes, std::uint32_t hosts,
            PlatformBuilder& builder)
      : loopbacks_(cluster.loopback, "loopback", hosts, cluster.host_name, builder),
        limiters_(cluster.limiter, "limiter", hosts, cluster.host_name, builder) {
    std::uint32_t stride = 1;
    for (const std::uint32_t size : sizes) {
      if (size == 1) continue;
      const auto ends = [name = cluster.host_name, stride, size](std::uint32_t host) {
        const bool last = host / stride % size == size - 1;
        return std::pair(name(host), name(last ? host - (size - 1) * stride : host + stride));
      };
      dimensions_.push_back({Radix(size), stride, Cables(cluster, hosts, ends, builder)});
      stride *= size;
    }
  }

  Gateways route(std::uint32_t from, std::uint32_t to, const Walk& walk) const override {
    if (from == to && loopbacks_.cross(from, walk)) return {};
    std::uint32_t at = from;
    for (const Dimension& dimension : dimensions_) {
      const std::uint32_t x = dimension.ring.remainder(from);
      const std::uint32_t y = dimension.ring.remainder(to);
      from = dimension.ring.quotient(from);
      to = dimension.ring.quotient(to);
      if (x != y) at = walk_ring(dimension, at, x, y, walk);
    }
    limiters_.cross(at, walk);
    return {};
  }

 private:
  struct Dimension {
    Radix ring;
    std::uint32_t stride = 1;
    Cables cables;
  };

  /// Goes from the host `at`, whose coordinate is x, to the one with coordinate y, and gives that host.
  std::uint32_t walk_ring(const Dimension& dimension, std::uint32_t at, std::uint32_t x, std::uint32_t y,
                          const Walk& walk) const {
    const std::uint32_t size = dimension.ring.size();
    const std::uint32_t half = size / 2;
    const bool forward = (x < y && y <= x + half) || (x > half && x + half - size >= y);
    const std::uint32_t origin = at - x * dimension.stride;
    while (x != y) {
      if (forward) {
        x = x + 1 == size ? 0 : x + 1;
      } else {
        x = (x == 0 ? size : x) - 1;
      }
      const std::uint32_t next = origin + x * dimension.stride;
      limiters_.cross(at, walk);
      walk.cross(dimension.cables.link(forward ? at : next, forward));
      at = next;
    }
    return at;
  }

  NodeLinks loopbacks_;
  NodeLinks limiters_;
  std::vector<Dimension> dimensions_;
};

}  // namespace

ClusterZone make_torus(const Cluster& cluster, PlatformBuilder& builder) {
  constexpr std::string_view form = "'SIZE,SIZE,...'";
  const auto groups = parse_topology_parameters(cluster, form);
  if (groups.size() != 1) refuse_topology_parameters(cluster, form);
  const std::uint32_t hosts = count_cluster_hosts(cluster, groups[0]);
  return {std::make_unique<TorusZone>(cluster, groups[0], hosts, builder), hosts};
}

}  // namespace ringside::simgrid
