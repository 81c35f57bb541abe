#pragma once

#include <set>
#include <unordered_map>

#include "formats/simgrid/element.h"
#include "hardware/simgrid/cluster.h"
#include "hardware/simgrid/graph.h"

namespace ringside::simgrid {

/// The hosts, routers, zones and links that a platform has declared so far, by name.
class Resources {
 public:
  /// A zone with Full routing, whose routes to a gateway can be completed until the platform is finished.
  struct FullZone {
    GraphZone* graph = nullptr;
    std::vector<std::uint32_t> hosts;  // as its members
    std::set<std::uint32_t> gateways;  // those that are completed
  };

  PlatformBuilder builder;
  std::unordered_map<std::uint32_t, FullZone> full_zones;  // by number
  std::vector<std::string> unrouted;                       // "'h1' and 'gw'"

  /// Throws an InputError if the name is taken.
  void name_point(const std::string& name, Point point);
  /// The host, router or zone that an attribute names.
  Point point(const Element& element, const char* attribute);
  /// Hosts are entered under their names only when a name is looked up or this is called, since a lone cluster needs
  /// neither. Throws an InputError if two have one name.
  void name_hosts();

  void mark_zone(Point point) { zones_.emplace(point.zone, point.member); }
  bool is_zone(Point point) const { return zones_.contains({point.zone, point.member}); }

  LinkId add_link(const std::string& name, const Link& link);
  /// Adds NAME_UP and NAME_DOWN, and gives the first.
  LinkId add_split_link(const std::string& name, const Link& link);
  std::optional<LinkId> find_link(const std::string& name) const;
  /// The link that an attribute names, with `suffix` after the name.
  LinkId link(const Element& element, const char* attribute, std::string_view suffix = "") const;

 private:
  std::unordered_map<std::string, Point> points_;
  std::set<std::pair<std::uint32_t, std::uint32_t>> zones_;
  std::size_t named_hosts_ = 0;
  std::unordered_map<std::string, LinkId> links_;
};

/// The host of a <host>, a <cluster> or a <cabinet>.
Host read_host(const Element& element);
/// A link from the two attributes that give its bandwidth and its latency.
Link read_link(const Element& element, const char* bandwidth, const char* latency);

/// The hosts that prefix, radical and suffix name.
struct HostSeries {
  std::uint32_t count = 0;
  Namer name;
};
HostSeries read_host_series(const Element& element);

/// Adds a <cluster> as a zone of its own.
void read_cluster(const Element& element, Point in_parent, Resources& resources);

/// Refuses children other than <prop> and <disk>, which don't affect a replay.
void allow_only_properties(const Element& element);

}  // namespace ringside::simgrid
