// Computes routes level by level, so that no table of routes is stored. The lowest level that holds both hosts carries
// the message between two of its ports. Each host reaches its port by a NIC or, on a level without NICs, across the
// levels beneath. Where routing spreads traffic, a message takes several ways at once, and each link gets its share.

#include "hardware/hierarchy.h"

#include <algorithm>
#include <numeric>

#include "core/text.h"

namespace ringside {
namespace {

constexpr int any_nic = HostNic::any;

}  // namespace

struct Hierarchy::Trip {
  const Machine& machine;
  Route& route;
  EndpointId source;
  EndpointId destination;
  std::uint32_t lane;
  double share = 1;
};

void Hierarchy::route(const Machine& machine, EndpointId from, EndpointId to, std::uint32_t lane, Route& way) const {
  route_by_nics(machine, {from}, {to}, lane, way);
}

void Hierarchy::route_by_nics(const Machine& machine, HostNic source, HostNic destination, std::uint32_t lane,
                              Route& way) const {
  for (HostNic* end : {&source, &destination}) {
    if (end->nic != any_nic && !machine.faulty_links.empty())
      end->nic = live_nic_from(machine, static_cast<int>(end->host) / shape.hosts_per_node, end->nic);
  }
  const Trip trip{machine, way, source.host, destination.host, lane};
  if (source.host >= hosts && destination.host >= hosts) throw std::logic_error("a route between two switches");
  if (destination.host >= hosts) return reach_switch(trip, source, destination.host, true);
  if (source.host >= hosts) return reach_switch(trip, destination, source.host, false);
  if (source.host != destination.host) return connect(trip, source, destination);
  const Crossing inside{machine, way, source.host, destination.host, 0, static_cast<int>(source.host)};
  for (const LinkBlock& block : memory) {
    if (!inside.alive(inside.link(block, 0))) inside.cut_by({inside.link(block, 0)});
    inside.cross(inside.link(block, 0));
  }
}

Crossing Hierarchy::crossing_of(const Trip& trip, int level, EndpointId host) const {
  const std::uint64_t hash = connection_hash(trip.source, trip.destination, trip.lane, layers[level].seed);
  const int unit = static_cast<int>(host) / shape.levels[level].hosts_per_unit();
  return {trip.machine, trip.route, trip.source, trip.destination, hash, unit, trip.share};
}

Port Hierarchy::port_of(int level, HostNic host) const {
  const int within_unit = static_cast<int>(host.host) % shape.levels[level].hosts_per_unit();
  return {within_unit / layers[level].hosts_per_station, layers[level].nics > 0 ? host.nic : 0};
}

void Hierarchy::connect(const Trip& trip, HostNic source, HostNic destination) const {
  const int island = shape.hosts_per_island;
  int level = island > 0 && source.host / island != destination.host / island ? 1 : 0;
  while (source.host / shape.levels[level].hosts_per_unit() !=
         destination.host / shape.levels[level].hosts_per_unit()) {
    ++level;
  }
  if (level == 0 && !node_links.empty() && connect_inside_node(trip, source.host, destination.host)) return;
  if (level == 0 && !trip.machine.faulty_links.empty() && bypass_by_nics(trip, source.host, destination.host)) return;
  const bool uses_nics =
      std::any_of(layers.begin(), layers.begin() + level + 1, [](auto& one) { return one.nics > 0; });
  if (uses_nics && (source.nic == any_nic || destination.nic == any_nic)) {
    return connect_by_nics(trip, level, source, destination);
  }
  if (shape.levels[level].kind == LevelKind::rail_only && layers[level].nics > 0)
    source.nic = destination.nic = common_rail(trip, source, destination);
  cross_level(trip, level, source, destination);
}

int Hierarchy::common_rail(const Trip& trip, HostNic source, HostNic destination) const {
  const int from = static_cast<int>(source.host) / shape.hosts_per_node;
  const int to = static_cast<int>(destination.host) / shape.hosts_per_node;
  for (int step = 0; step < shape.nics_per_node; ++step) {
    const int rail = (destination.nic + step) % shape.nics_per_node;
    if (nic_is_alive(trip.machine, from, rail) && nic_is_alive(trip.machine, to, rail)) return rail;
  }
  throw InputError(
      text("the machine is cut in two: no rail has a live NIC in both {} and {}", node_name(from), node_name(to)));
}

bool Hierarchy::connect_inside_node(const Trip& trip, EndpointId source, EndpointId destination) const {
  const auto size = static_cast<EndpointId>(shape.hosts_per_node);
  if (source / size != destination / size) return false;
  const NodeLinks::Leg& leg = node_links.between[source % size][destination % size];
  if (leg.relay >= 0) {
    const HostNic relay{source - source % size + leg.relay, 0};
    cross_level(trip, 0, {source, 0}, relay);
    cross_level(trip, 0, relay, {destination, 0});
  }
  cross_leg(trip, source, leg);
  return leg.relay >= 0 || !leg.links.empty();
}

void Hierarchy::cross_leg(const Trip& trip, EndpointId host, const NodeLinks::Leg& leg) const {
  const Crossing crossing{trip.machine,     trip.route, trip.source,
                          trip.destination, 0,          static_cast<int>(host) / shape.hosts_per_node,
                          trip.share};
  for (const LinkBlock& block : leg.links) {
    if (!crossing.alive(crossing.link(block, 0))) crossing.cut_by({crossing.link(block, 0)});
    crossing.cross(crossing.link(block, 0));
  }
}

/// Without PCIe links, a host reaches another's NIC through that host.
void Hierarchy::reach_nic(const Trip& trip, HostNic host, bool outwards) const {
  const int local = static_cast<int>(host.host) % shape.hosts_per_node;
  const NodeLinks::Leg* leg =
      node_links.empty() ? nullptr : &(outwards ? node_links.to_nic : node_links.from_nic)[local][host.nic];
  const bool shares_nic = shape.nic_hosts.empty() && local % shape.nics_per_node == shape.owner_of(host.nic);
  const int relay = leg != nullptr ? leg->relay : shares_nic ? -1 : shape.owner_of(host.nic);
  if (relay >= 0 && relay != local) {
    const HostNic neighbour{host.host - local + relay, host.nic};
    outwards ? connect(trip, host, neighbour) : connect(trip, neighbour, host);
  }
  if (leg != nullptr) cross_leg(trip, host.host, *leg);
}

void Hierarchy::cross_level(const Trip& trip, int level, HostNic source, HostNic destination) const {
  attach(trip, level, source, true);
  const Layer& layer = layers[level];
  Crossing crossing = crossing_of(trip, level, source.host);
  crossing.share /= layer.queue_pairs;
  const double before = trip.route.latency_seconds;
  double after = before;
  for (int pair = 0; pair < layer.queue_pairs; ++pair, crossing.hash = next_queue_pair(crossing.hash)) {
    trip.route.latency_seconds = before;
    layer.wiring->route(crossing, port_of(level, source), port_of(level, destination));
    after = std::max(after, trip.route.latency_seconds);
  }
  trip.route.latency_seconds = after;
  attach(trip, level, destination, false);
}

bool Hierarchy::bypass_by_nics(const Trip& trip, EndpointId source, EndpointId destination) const {
  if (layers.size() < 2 || !layers[0].switched || layers[0].nics > 0 || layers[1].nics == 0) return false;
  const auto linked = [&](EndpointId host) {
    return trip.machine.links[*layers[0].ports + 2 * host].bytes_per_second > 0;
  };
  const auto own_nic = [&](EndpointId host) {
    return shape.first_nic_of(static_cast<int>(host) % shape.hosts_per_node);
  };
  const auto has_nic = [&](EndpointId host) {
    return nic_is_alive(trip.machine, static_cast<int>(host) / shape.hosts_per_node, own_nic(host));
  };
  if ((linked(source) && linked(destination)) || !has_nic(source) || !has_nic(destination)) return false;
  if (shape.levels[1].kind == LevelKind::rail_only && own_nic(source) != own_nic(destination)) return false;
  cross_level(trip, 1, {source, own_nic(source)}, {destination, own_nic(destination)});
  return true;
}

/// The host's own NICs, of which it has several where the node has more NICs than hosts; else another host's.
std::vector<int> Hierarchy::live_nics(const Trip& trip, HostNic host) const {
  if (host.nic != any_nic) return {host.nic};
  const int node = static_cast<int>(host.host) / shape.hosts_per_node;
  const int local = static_cast<int>(host.host) % shape.hosts_per_node;
  std::vector<int> nics;
  for (int nic = 0; nic < shape.nics_per_node; ++nic) {
    if (shape.owner_of(nic) == local && nic_is_alive(trip.machine, node, nic)) nics.push_back(nic);
  }
  if (nics.empty()) nics.push_back(nic_of(trip.machine, host.host));
  return nics;
}

void Hierarchy::connect_by_nics(const Trip& trip, int level, HostNic source, HostNic destination) const {
  if (shape.nics_per_node <= shape.hosts_per_node) {
    if (source.nic == any_nic) source.nic = nic_of(trip.machine, source.host);
    if (destination.nic == any_nic) destination.nic = nic_of(trip.machine, destination.host);
    return connect(trip, source, destination);
  }
  const std::vector<int> from = live_nics(trip, source);
  const std::vector<int> to = live_nics(trip, destination);
  const auto connect_pair = [&](const Trip& part, std::uint64_t pair) {
    connect(part, {source.host, from[pair % from.size()]}, {destination.host, to[pair % to.size()]});
  };
  const Routing routing = shape.levels[level].routing;
  if (routing == Routing::fixed) return connect_pair(trip, std::uint64_t{destination.host} + trip.lane);
  if (routing == Routing::hashed) return connect_pair(trip, scrambled(crossing_of(trip, level, source.host).hash));
  // Equal NICs pair up. Unequal numbers of them need every pair, for each to carry the same share.
  const std::size_t pairs = std::lcm(from.size(), to.size());
  Trip part = trip;
  part.share /= pairs;
  const double before = trip.route.latency_seconds;
  double after = before;
  for (std::size_t pair = 0; pair < pairs; ++pair) {
    trip.route.latency_seconds = before;
    connect_pair(part, pair);
    after = std::max(after, trip.route.latency_seconds);
  }
  trip.route.latency_seconds = after;
}

void Hierarchy::attach(const Trip& trip, int level, HostNic host, bool outwards) const {
  const Layer& layer = layers[level];
  const auto inner_part = [&] {
    if (layer.nics > 0) return reach_nic(trip, host, outwards);
    if (level == 0) return;
    const Layer& inner = layers[level - 1];
    const Crossing crossing = crossing_of(trip, level - 1, host.host);
    const Port own = port_of(level - 1, host);
    if (outwards) attach(trip, level - 1, host, true);
    if (inner.switched) {
      inner.wiring->climb(crossing, own, outwards);
    } else if (inner.gateway && *inner.gateway != own.station) {
      const Port gateway{*inner.gateway, own.nic};
      inner.wiring->route(crossing, outwards ? own : gateway, outwards ? gateway : own);
    }
    if (!outwards) attach(trip, level - 1, host, false);
  };
  if (outwards) inner_part();
  if (layer.ports) {
    const LinkId port = host.host / layer.hosts_per_port * std::max(1, layer.nics) + (layer.nics > 0 ? host.nic : 0);
    const LinkId link = *layer.ports + 2 * port + (outwards ? 0 : 1);
    const Link& wire = trip.machine.links[link];
    if (wire.bytes_per_second == 0) crossing_of(trip, level, host.host).cut_by({link});
    trip.route.hops.push_back({link, trip.share});
    trip.route.latency_seconds += wire.latency_seconds;
  }
  if (!outwards) inner_part();
}

void Hierarchy::reach_switch(const Trip& trip, HostNic host, EndpointId reducer, bool outwards) const {
  if (reducer == shape.tree.root) {
    const Crossing crossing{trip.machine, trip.route, trip.source, trip.destination, 0, static_cast<int>(host.host)};
    const LinkId link = crossing.link(tree, outwards ? 0 : 1);
    if (!crossing.alive(link)) crossing.cut_by({link});
    return crossing.cross(link);
  }
  int level = static_cast<int>(layers.size()) - 1;
  while (shape.levels[level].first_reducer == 0 || shape.levels[level].first_reducer > reducer) --level;
  // Above the first switch only sums travel, one copy to a switch, and so those links add latency but set no limit.
  trip.route.latency_seconds +=
      layers[level].wiring->top_latency_seconds + (outwards ? layers[level].reduction_seconds : 0);
  if (std::none_of(layers.begin(), layers.begin() + level + 1, [](auto& one) { return one.nics > 0; })) {
    return attach(trip, level, host, outwards);
  }
  const std::vector<int> nics = live_nics(trip, host);
  Trip part = trip;
  part.share /= nics.size();
  const double before = trip.route.latency_seconds;
  for (const int nic : nics) {
    trip.route.latency_seconds = before;
    attach(part, level, {host.host, nic}, outwards);
  }
}

LinkId Hierarchy::nic_link(int node, int nic) const {
  const Layer& layer = *std::find_if(layers.begin(), layers.end(), [](const Layer& one) { return one.nics > 0; });
  return *layer.ports + 2 * (node * layer.nics + nic);
}

std::string Hierarchy::node_name(int node) const {
  return shape.places && node < shape.nodes ? shape.places->names[node] : text("{}{}", node_noun, node);
}

std::string Hierarchy::member_name(int level, int member) const {
  if (level > 0) return text("{}{}", shape.levels[level - 1].name, member);
  if (node_noun == shape.host_noun) return node_name(member);
  return text("{}.{}{}", node_name(member / shape.hosts_per_node), shape.host_noun, member % shape.hosts_per_node);
}

std::string Hierarchy::endpoint_name(EndpointId endpoint) const {
  if (endpoint < hosts) return member_name(0, static_cast<int>(endpoint));
  if (endpoint == shape.tree.root) return "the tree network";
  const auto level = std::find_if(shape.levels.rbegin(), shape.levels.rend(), [&](const Level& one) {
    return one.first_reducer != 0 && one.first_reducer <= endpoint;
  });
  return text("{}{}.switch", level->name, endpoint - level->first_reducer);
}

std::string Hierarchy::link_name(LinkId link) const {
  const auto after = std::upper_bound(names.begin(), names.end(), link,
                                      [](LinkId id, const Named& named) { return id < named.block.first; });
  const auto& [block, name] = *(after - 1);
  return name(static_cast<int>((link - block.first) / block.per_unit),
              static_cast<int>((link - block.first) % block.per_unit));
}

}  // namespace ringside
