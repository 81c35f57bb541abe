#include "hardware/simgrid/platform.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace ringside::simgrid {

void Platform::route(const Machine& machine, EndpointId source, EndpointId destination, std::uint32_t /*lane*/,
                     Route& route) const {
  const std::size_t before = route.hops.size();
  const auto refuse = [&](std::string_view cause) {
    throw InputError({machine.name}, text("there is no route from {} to {}: {}", in_quotes(endpoint_name(source)),
                                          in_quotes(endpoint_name(destination)), cause));
  };
  try {
    connect(hosts_[source], hosts_[destination], {*this, machine.links.data(), route, before});
  } catch (const InputError& error) {
    refuse(error.what());
  }
  if (route.hops.size() > before) return;
  refuse(source == destination ? "a rank that sends to itself, or to another on its host, needs a loopback link, such "
                                 "as a cluster's loopback_bw"
                               : "no link lies between them");
}

void Platform::connect(Point from, Point to, const Walk& walk) const {
  if (from.zone == to.zone) {
    zones_[from.zone].zone->route(from.member, to.member, walk);
    return;
  }
  Point above_from = from;
  Point above_to = to;
  while (above_from.zone != above_to.zone) {
    Point& deeper = zones_[above_from.zone].depth >= zones_[above_to.zone].depth ? above_from : above_to;
    deeper = zones_[deeper.zone].in_parent;
  }
  // The middle part names the gateways, so it is found first and set aside.
  thread_local std::vector<Hop> aside;
  std::vector<Hop>& hops = walk.route.hops;
  const Walk middle{*this, walk.links, walk.route, hops.size()};
  const Gateways gateways = zones_[above_from.zone].zone->route(above_from.member, above_to.member, middle);
  const std::size_t aside_before = aside.size();
  aside.insert(aside.end(), hops.begin() + middle.first_hop, hops.end());
  hops.resize(middle.first_hop);
  if (from != gateways.source) connect(from, gateways.source, walk);
  hops.insert(hops.end(), aside.begin() + aside_before, aside.end());
  aside.resize(aside_before);
  if (gateways.destination != to) connect(gateways.destination, to, walk);
}

bool Platform::contains(Point outer, Point point) const {
  while (point != outer && zones_[point.zone].depth > 0) point = zones_[point.zone].in_parent;
  return point == outer;
}

std::string Platform::name_in(const std::vector<NamedRun>& runs, std::uint32_t number) {
  const NamedRun& run =
      *(std::partition_point(runs.begin(), runs.end(), [&](const NamedRun& one) { return one.first <= number; }) - 1);
  return run.namer(number - run.first);
}

std::uint32_t PlatformBuilder::open_zone(Point in_parent) {
  std::vector<Platform::Branch>& zones = platform_->zones_;
  zones.push_back({nullptr, in_parent, zones.empty() ? 0 : zones[in_parent.zone].depth + 1});
  return static_cast<std::uint32_t>(zones.size() - 1);
}

void PlatformBuilder::close_zone(std::uint32_t number, std::unique_ptr<const Zone> zone) {
  platform_->zones_[number].zone = std::move(zone);
}

void PlatformBuilder::add_hosts(Point first, std::size_t count, const Host& host, Namer namer) {
  if (count > max_hosts - machine_.hosts.size()) {
    throw InputError(text("the platform has more than the limit of {}", counted(max_hosts, "host")));
  }
  platform_->host_names_.push_back({static_cast<std::uint32_t>(machine_.hosts.size()), std::move(namer)});
  machine_.hosts.insert(machine_.hosts.end(), count, host);
  for (std::uint32_t i = 0; i < count; ++i) platform_->hosts_.push_back({first.zone, first.member + i});
}

LinkId PlatformBuilder::add_links(std::size_t count, const Link& link, Namer namer) {
  if (count > max_links - machine_.links.size()) {
    throw InputError(text("the platform has more than the limit of {}", counted(max_links, "link")));
  }
  const auto first = static_cast<LinkId>(machine_.links.size());
  platform_->link_names_.push_back({first, std::move(namer)});
  machine_.links.insert(machine_.links.end(), count, link);
  return first;
}

Machine PlatformBuilder::finish() {
  machine_.topology = std::move(platform_);
  machine_.from_simgrid = true;
  return std::move(machine_);
}

}  // namespace ringside::simgrid
