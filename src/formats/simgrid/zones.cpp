#include "formats/simgrid/zones.h"

#include <algorithm>

#include "core/text.h"
#include "hardware/simgrid/graph.h"
#include "hardware/simgrid/star.h"

namespace ringside::simgrid {
namespace {

constexpr int most_zone_depth = 64;

class ZoneReader {
 public:
  ZoneReader(const Element& element, Point in_parent, int depth, LinkId loopback, Resources& resources)
      : element_(element),
        depth_(depth),
        loopback_(loopback),
        resources_(resources),
        number_(resources.builder.open_zone(in_parent)) {}

  void read() {
    element_.allow("id routing");
    element_.get("routing");
    if (depth_ > most_zone_depth) element_.fail(text("zones nest deeper than the limit of {}", most_zone_depth));
    const std::string_view routing =
        element_.choose("routing", {"Full", "Floyd", "Dijkstra", "DijkstraCache", "Cluster", "None"});
    if (routing == "Cluster") star_ = std::make_unique<StarZone>();
    for (const Element& child : element_.children()) child.blame([&] { declare(child); });
    if (star_) {
      star_->spokes.resize(members_.size());
      for (const Element& child : wiring_) child.blame([&] { read_host_link(child); });
      resources_.builder.close_zone(number_, std::move(star_));
      return;
    }
    Routing kind = routing == "Full" ? Routing::full : Routing::dijkstra;
    if (routing == "Floyd") kind = Routing::floyd;
    if (routing == "None") kind = Routing::none;
    auto graph = std::make_unique<GraphZone>(std::string(element_.get("id")), kind, members_, loopback_);
    for (const Element& child : wiring_) child.blame([&] { read_route(child, *graph); });
    if (kind == Routing::full) resources_.full_zones[number_] = {graph.get(), std::move(hosts_)};
    resources_.builder.close_zone(number_, std::move(graph));
  }

 private:
  void declare(const Element& child) {
    const std::string_view name = child.name();
    if (name == "host") {
      child.allow("id speed core pstate coordinates");
      allow_only_properties(child);
      add_host(std::string(child.get("id")), read_host(child));
    } else if (name == "router") {
      child.allow("id coordinates");
      add_named_member(child, false);
    } else if (name == "link") {
      read_declared_link(child);
    } else if (star_) {
      declare_in_star(child);
    } else if (name == "zone" || name == "AS") {
      ZoneReader(child, add_named_member(child, true), depth_ + 1, loopback_, resources_).read();
    } else if (name == "cluster") {
      read_cluster(child, add_named_member(child, true), resources_);
    } else if (name == "route" || name == "zoneRoute" || name == "ASroute") {
      wiring_.push_back(child);
    } else if (name != "prop") {
      child.refuse("host router link zone cluster route zoneRoute prop");
    }
  }

  void declare_in_star(const Element& child) {
    if (child.name() == "host_link") {
      wiring_.push_back(child);
    } else if (child.name() == "backbone") {
      child.allow("id bandwidth latency");
      if (star_->backbone) child.fail("expected at most one <backbone> in a zone");
      star_->backbone = resources_.add_link(std::string(child.get("id")), read_link(child, "bandwidth", "latency"));
    } else if (child.name() == "cabinet") {
      child.allow("id prefix suffix radical speed bw lat");
      const HostSeries series = read_host_series(child);
      const Host host = read_host(child);
      const Link cable = read_link(child, "bw", "lat");
      for (std::uint32_t i = 0; i < series.count; ++i) {
        add_host(series.name(i), host);
        const LinkId up = resources_.add_split_link("link_" + members_.back(), cable);
        star_->spokes.resize(members_.size());
        star_->spokes.back() = {up, up + 1};
      }
    } else if (child.name() != "prop") {
      child.refuse("host router link host_link backbone cabinet prop");
    }
  }

  Point add_member(const std::string& name) {
    members_.push_back(name);
    return {number_, static_cast<std::uint32_t>(members_.size() - 1)};
  }

  Point add_named_member(const Element& child, bool is_zone) {
    const Point point = add_member(std::string(child.get("id")));
    resources_.name_point(members_.back(), point);
    if (is_zone) resources_.mark_zone(point);
    return point;
  }

  void add_host(const std::string& name, const Host& host) {
    hosts_.push_back(static_cast<std::uint32_t>(members_.size()));
    resources_.builder.add_hosts(add_member(name), 1, host, [name](std::uint32_t) { return name; });
    resources_.name_hosts();
  }

  void read_declared_link(const Element& child) {
    child.allow("id bandwidth latency sharing_policy");
    allow_only_properties(child);
    const std::string_view policy = child.choose("sharing_policy", {"SHARED", "SPLITDUPLEX", "FULLDUPLEX", "FATPIPE"});
    Link link = read_link(child, "bandwidth", "latency");
    link.fatpipe = policy == "FATPIPE";
    if (policy.ends_with("DUPLEX")) {
      resources_.add_split_link(std::string(child.get("id")), link);
    } else {
      resources_.add_link(std::string(child.get("id")), link);
    }
  }

  Point own_member(const Element& child, const char* attribute, bool is_zone) {
    const Point point = resources_.point(child, attribute);
    if (point.zone != number_ || resources_.is_zone(point) != is_zone) {
      child.fail(text("expected {} directly in zone {} as {} of <{}>, but found {}",
                      is_zone ? "a zone" : "a host or router", in_quotes(element_.get("id")), attribute, child.name(),
                      in_quotes(child.get(attribute))));
    }
    return point;
  }

  Point gateway(const Element& child, const char* attribute, Point zone) {
    const Point point = resources_.point(child, attribute);
    if (resources_.is_zone(point) || !resources_.builder.platform().contains(zone, point)) {
      child.fail(text("expected a host or router inside zone {} as {}, but found {}", in_quotes(members_[zone.member]),
                      attribute, in_quotes(child.get(attribute))));
    }
    complete_routes_to(point);
    return point;
  }

  /// Under Full routing, SimGrid takes a missing route between a host and the gateway as one without links.
  void complete_routes_to(Point gateway) {
    constexpr std::size_t max_unrouted = 1 << 20;
    const auto found = resources_.full_zones.find(gateway.zone);
    if (found == resources_.full_zones.end() || !found->second.gateways.insert(gateway.member).second) return;
    GraphZone& graph = *found->second.graph;
    for (const std::uint32_t host : found->second.hosts) {
      if (!graph.complete(gateway.zone, host, gateway.member)) continue;
      if (resources_.unrouted.size() == max_unrouted)
        throw InputError(text("more than the limit of {} routes to gateways are missing", with_commas(max_unrouted)));
      resources_.unrouted.push_back(
          text("{} and {}", in_quotes(graph.member_name(host)), in_quotes(graph.member_name(gateway.member))));
    }
  }

  void read_host_link(const Element& child) {
    child.allow("id up down");
    std::optional<StarZone::Spoke>& spoke = star_->spokes[own_member(child, "id", false).member];
    if (spoke) child.fail(text("{} has its links already", in_quotes(child.get("id"))));
    spoke = {resources_.link(child, "up"), resources_.link(child, "down")};
  }

  void read_route(const Element& child, GraphZone& graph) {
    const bool of_zones = child.name() != "route";
    child.allow(of_zones ? "src dst gw_src gw_dst symmetrical" : "src dst symmetrical");
    const Point from = own_member(child, "src", of_zones);
    const Point to = own_member(child, "dst", of_zones);
    DeclaredRoute there{from.member, to.member, {from, to}};
    if (of_zones) there.gateways = {gateway(child, "gw_src", from), gateway(child, "gw_dst", to)};
    DeclaredRoute back{to.member, from.member, {there.gateways.destination, there.gateways.source}};
    for (const Element& hop : child.children()) {
      if (hop.name() != "link_ctn") hop.refuse("link_ctn");
      hop.allow("id direction");
      const std::string_view direction = hop.choose("direction", {"NONE", "UP", "DOWN"});
      const bool split = direction != "NONE";
      there.links.push_back(resources_.link(hop, "id", split ? text("_{}", direction) : ""));
      back.links.push_back(split ? resources_.link(hop, "id", direction == "UP" ? "_DOWN" : "_UP")
                                 : there.links.back());
    }
    std::reverse(back.links.begin(), back.links.end());
    graph.declare(std::move(there));
    if (child.choose("symmetrical", {"YES", "NO"}) == "YES" && from != to) graph.declare(std::move(back));
  }

  const Element& element_;
  int depth_;
  LinkId loopback_;
  Resources& resources_;
  std::uint32_t number_;
  std::vector<std::string> members_;
  std::vector<std::uint32_t> hosts_;  // among the members
  std::vector<Element> wiring_;       // routes and host links, which are read when all members are known
  std::unique_ptr<StarZone> star_;
};

}  // namespace

void read_root_zone(const Element& element, LinkId loopback, Resources& resources) {
  element.blame([&] {
    if (element.name() == "cluster") {
      read_cluster(element, {}, resources);
    } else {
      ZoneReader(element, {}, 0, loopback, resources).read();
    }
  });
}

}  // namespace ringside::simgrid
