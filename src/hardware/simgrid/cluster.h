#pragma once

#include <optional>
#include <string_view>

#include "hardware/simgrid/platform.h"

namespace ringside::simgrid {

/// What a <cluster> says of its network.
struct Cluster {
  std::string id;
  std::uint32_t max_hosts = 0;  // that its radical can name
  Namer host_name;
  std::string parameters;  // topo_parameters
  Link cable;
  bool split_duplex = true;
  std::optional<Link> backbone;
  std::optional<Link> loopback;
  std::optional<Link> limiter;
};

/// A cluster's routing. Its hosts are the first members; a flat cluster's router follows them.
struct ClusterZone {
  std::unique_ptr<const Zone> zone;
  std::uint32_t hosts = 0;
};

// Each adds the cluster's links, and throws an InputError for parameters that don't fit.
ClusterZone make_flat(const Cluster& cluster, PlatformBuilder& builder);
ClusterZone make_torus(const Cluster& cluster, PlatformBuilder& builder);
ClusterZone make_fat_tree(const Cluster& cluster, PlatformBuilder& builder);
ClusterZone make_dragonfly(const Cluster& cluster, PlatformBuilder& builder);

// The parts that they share follow.

/// A run of cables, each one link or one per direction.
class Cables {
 public:
  using Ends = std::function<std::pair<std::string, std::string>(std::uint32_t)>;

  Cables() = default;
  /// `ends` names a cable's two ends, in its forward direction. `width` multiplies the cluster's bandwidth.
  Cables(const Cluster& cluster, std::size_t count, const Ends& ends, PlatformBuilder& builder, double width = 1);

  LinkId link(std::uint32_t cable, bool forward) const { return first_ + (cable << split_) + (forward ? 0 : split_); }

 private:
  LinkId first_ = 0;
  std::uint32_t split_ = 0;
};

/// A loopback or a limiter for each node of a run, if the cluster has such links.
class NodeLinks {
 public:
  NodeLinks() = default;
  NodeLinks(const std::optional<Link>& link, std::string_view role, std::size_t count, const Namer& node_name,
            PlatformBuilder& builder);

  /// Crosses the node's link; false if there is none.
  bool cross(std::uint32_t node, const Walk& walk) const {
    if (first_) walk.cross(*first_ + node);
    return first_.has_value();
  }

 private:
  std::optional<LinkId> first_;
};

/// Divides numbers up to max_hosts with one multiplication, since routes are computed for every message.
class Radix {
 public:
  explicit Radix(std::uint32_t size = 1) : size_(size), inverse_((std::uint64_t{1} << shift) / size + 1) {}

  std::uint32_t size() const { return size_; }
  std::uint32_t quotient(std::uint32_t number) const { return static_cast<std::uint32_t>(number * inverse_ >> shift); }
  std::uint32_t remainder(std::uint32_t number) const { return number - quotient(number) * size_; }

 private:
  static constexpr int shift = 42;

  std::uint32_t size_;
  std::uint64_t inverse_;
};

/// The groups of positive numbers in "2;4,4;1,2". `form` describes what is expected, for errors.
std::vector<std::vector<std::uint32_t>> parse_topology_parameters(const Cluster& cluster, std::string_view form);
[[noreturn]] void refuse_topology_parameters(const Cluster& cluster, std::string_view form);
/// The product of `sizes`, if the cluster's radical names that many hosts.
std::uint32_t count_cluster_hosts(const Cluster& cluster, const std::vector<std::uint32_t>& sizes);

}  // namespace ringside::simgrid
