#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "hardware/machine.h"

/// The platforms of SimGrid 3.32, with its routes, including the ones that no real network would take.
namespace ringside::simgrid {

constexpr std::uint32_t max_hosts = 1 << 20;
constexpr std::uint32_t max_links = 1 << 24;

/// A host, a router or a child zone, as the numbered member of a zone.
struct Point {
  std::uint32_t zone = 0;
  std::uint32_t member = 0;

  bool operator==(const Point&) const = default;
};

/// Where a route between two child zones leaves the one and enters the other.
struct Gateways {
  Point source;
  Point destination;
};

class Platform;

/// A route in the making. Links are listed, and latencies added, in SimGrid's order: where flows share a FATPIPE link,
/// the rounding of those sums decides their rates.
struct Walk {
  const Platform& platform;
  const Link* links;
  Route& route;
  std::size_t first_hop = 0;  // of this route, or of the part of it that is being found by itself

  [[gnu::always_inline]] void cross(LinkId link) const {
    route.hops.emplace_back().link = link;
    route.latency_seconds += links[link].latency_seconds;
  }
};

/// A part of the platform with one rule of routing.
class Zone {
 public:
  virtual ~Zone() = default;

  /// Appends the way between two members. The result matters only if they are zones.
  virtual Gateways route(std::uint32_t from, std::uint32_t to, const Walk& walk) const = 0;
};

/// Names the things of a numbered run, counted from its start.
using Namer = std::function<std::string(std::uint32_t)>;

/// A tree of zones. It is put together through a PlatformBuilder.
class Platform : public Topology {
 public:
  void route(const Machine& machine, EndpointId source, EndpointId destination, std::uint32_t lane,
             Route& route) const override;
  std::string endpoint_name(EndpointId endpoint) const override { return name_in(host_names_, endpoint); }
  std::string link_name(LinkId link) const override { return name_in(link_names_, link); }

  /// Appends the way between two hosts or routers, through their lowest common zone.
  void connect(Point from, Point to, const Walk& walk) const;
  /// Whether `point` lies in the child zone `outer`, at any depth.
  bool contains(Point outer, Point point) const;

 private:
  friend class PlatformBuilder;

  struct Branch {
    std::unique_ptr<const Zone> zone;
    Point in_parent;
    int depth = 0;
  };
  struct NamedRun {
    std::uint32_t first = 0;
    Namer namer;
  };

  static std::string name_in(const std::vector<NamedRun>& runs, std::uint32_t number);

  std::vector<Branch> zones_;
  std::vector<Point> hosts_;
  std::vector<NamedRun> host_names_;
  std::vector<NamedRun> link_names_;
};

/// Its functions throw an InputError beyond the limits on hosts and links.
class PlatformBuilder {
 public:
  /// Numbers a zone, so that its members can be added before close_zone gives its routing. The first is the root.
  std::uint32_t open_zone(Point in_parent);
  void close_zone(std::uint32_t number, std::unique_ptr<const Zone> zone);

  /// Adds equal hosts as consecutive members of a zone.
  void add_hosts(Point first, std::size_t count, const Host& host, Namer namer);
  /// Adds equal links, and gives the first.
  LinkId add_links(std::size_t count, const Link& link, Namer namer);

  const Platform& platform() const { return *platform_; }
  const std::vector<Point>& host_points() const { return platform_->hosts_; }
  Machine finish();

  /// SimGrid numbers the hosts of all fat trees in one series, and its routes depend on those numbers.
  std::uint32_t fat_tree_hosts = 0;

 private:
  Machine machine_;
  std::shared_ptr<Platform> platform_ = std::make_shared<Platform>();
};

}  // namespace ringside::simgrid
