#include "formats/simgrid/resources.h"

#include <algorithm>

#include "core/text.h"
#include "core/units.h"
#include "formats/simgrid/quantities.h"

namespace ringside::simgrid {
namespace {

template <typename Value>
std::string suggestion_among(std::string_view name, const std::unordered_map<std::string, Value>& declared) {
  if (declared.empty()) return "none is declared";
  std::vector<std::string> names;
  names.reserve(declared.size());
  for (const auto& entry : declared) names.push_back(entry.first);
  std::sort(names.begin(), names.end());
  return suggestion(name, names);
}

int whole_attribute(const Element& element, const char* attribute, int least, int most) {
  const std::optional<std::string_view> word = element.find(attribute);
  const std::int64_t number = word ? to_integer(*word).value_or(-1) : least;
  if (number < least || number > most) {
    element.fail(text("expected a whole number from {} to {} as {}, but found {}", least, with_commas(most), attribute,
                      in_quotes(*word)));
  }
  return static_cast<int>(number);
}

/// A cluster has such a link if either attribute is above zero.
std::optional<Link> read_optional_link(const Element& element, const char* bandwidth, const char* latency,
                                       bool fatpipe) {
  if (element.get_as(to_bytes_per_second, bandwidth, "0") == 0 && element.get_as(to_seconds, latency, "0") == 0) {
    return std::nullopt;
  }
  Link link = read_link(element, bandwidth, latency);
  link.fatpipe = fatpipe;
  return link;
}

struct ClusterTopology {
  std::string_view name;
  ClusterZone (*make)(const Cluster&, PlatformBuilder&);
};
constexpr ClusterTopology cluster_topologies[] = {
    {"FLAT", make_flat}, {"TORUS", make_torus}, {"FAT_TREE", make_fat_tree}, {"DRAGONFLY", make_dragonfly}};

const ClusterTopology& read_cluster_topology(const Element& element) {
  const std::string_view name = element.get("topology", "FLAT");
  std::vector<std::string> names;
  for (const ClusterTopology& topology : cluster_topologies) {
    if (equal_ignoring_case(topology.name, name)) return topology;
    names.emplace_back(topology.name);
  }
  element.fail(text("unknown topology {}; {}", in_quotes(name), suggestion(name, names)));
}

}  // namespace

void Resources::name_point(const std::string& name, Point point) {
  if (!points_.emplace(name, point).second) {
    throw InputError(text("there is already a host, router or zone named {}", in_quotes(name)));
  }
}

void Resources::name_hosts() {
  for (const std::vector<Point>& hosts = builder.host_points(); named_hosts_ < hosts.size(); ++named_hosts_) {
    name_point(builder.platform().endpoint_name(static_cast<EndpointId>(named_hosts_)), hosts[named_hosts_]);
  }
}

Point Resources::point(const Element& element, const char* attribute) {
  name_hosts();
  const std::string name(element.get(attribute));
  const auto found = points_.find(name);
  if (found != points_.end()) return found->second;
  element.fail(
      text("{} {} is no host, router or zone; {}", attribute, in_quotes(name), suggestion_among(name, points_)));
}

LinkId Resources::add_link(const std::string& name, const Link& link) {
  if (links_.contains(name)) throw InputError(text("there is already a link named {}", in_quotes(name)));
  return links_[name] = builder.add_links(1, link, [name](std::uint32_t) { return name; });
}

LinkId Resources::add_split_link(const std::string& name, const Link& link) {
  const LinkId up = add_link(name + "_UP", link);
  add_link(name + "_DOWN", link);
  return up;
}

std::optional<LinkId> Resources::find_link(const std::string& name) const {
  const auto found = links_.find(name);
  if (found == links_.end()) return std::nullopt;
  return found->second;
}

LinkId Resources::link(const Element& element, const char* attribute, std::string_view suffix) const {
  const std::string name(element.get(attribute));
  if (const std::optional<LinkId> link = find_link(name + std::string(suffix))) return *link;
  if (find_link(name)) element.fail(text("link {} is not SPLITDUPLEX, so it has no direction", in_quotes(name)));
  if (find_link(name + "_UP")) element.fail(text("link {} is SPLITDUPLEX; expected its direction", in_quotes(name)));
  element.fail(text("unknown link {}; {}", in_quotes(name), suggestion_among(name, links_)));
}

Host read_host(const Element& element) {
  const std::vector<double> speeds = element.get_as(
      [](std::string_view words) {
        std::vector<double> all;
        for (const std::string_view word : split(words, ',')) all.push_back(to_flops_per_second(word));
        return all;
      },
      "speed");
  const double speed = speeds[whole_attribute(element, "pstate", 0, static_cast<int>(speeds.size()) - 1)];
  if (speed <= 0) element.fail("expected a speed above 0");
  return {.flops_per_second = speed, .cores = whole_attribute(element, "core", 1, most_ranks)};
}

Link read_link(const Element& element, const char* bandwidth, const char* latency) {
  const Link link{element.get_as(to_bytes_per_second, bandwidth), element.get_as(to_seconds, latency, "0")};
  if (link.bytes_per_second <= 0) element.fail(text("expected a {} above 0", bandwidth));
  return link;
}

HostSeries read_host_series(const Element& element) {
  constexpr std::size_t longest_affixes = 200;  // each host's name repeats them
  if (element.get("prefix", "").size() + element.get("suffix", "").size() > longest_affixes) {
    element.fail(text("prefix and suffix are longer than the limit of {} characters", longest_affixes));
  }
  const auto numbers = std::make_shared<const std::vector<std::uint32_t>>(element.get_as(expand_radical, "radical"));
  return {static_cast<std::uint32_t>(numbers->size()),
          [numbers, prefix = std::string(element.get("prefix", "")), suffix = std::string(element.get("suffix", ""))](
              std::uint32_t host) { return prefix + std::to_string((*numbers)[host]) + suffix; }};
}

void read_cluster(const Element& element, Point in_parent, Resources& resources) {
  element.allow(
      "id prefix suffix radical speed core bw lat sharing_policy topology topo_parameters bb_bw bb_lat "
      "bb_sharing_policy router_id limiter_link loopback_bw loopback_lat");
  allow_only_properties(element);
  const ClusterTopology& topology = read_cluster_topology(element);
  const HostSeries series = read_host_series(element);
  const bool flat = topology.make == make_flat;
  const bool fat_backbone = element.choose("bb_sharing_policy", {"SHARED", "FATPIPE"}) == "FATPIPE";
  const Cluster cluster{
      .id = std::string(element.get("id")),
      .max_hosts = series.count,
      .host_name = series.name,
      .parameters = std::string(flat ? "" : element.get("topo_parameters")),
      .cable = read_link(element, "bw", "lat"),
      .split_duplex =
          element.choose("sharing_policy", {"SPLITDUPLEX", "FULLDUPLEX", "SHARED", "FATPIPE"}).ends_with("DUPLEX"),
      .backbone = read_optional_link(element, "bb_bw", "bb_lat", fat_backbone),
      .loopback = read_optional_link(element, "loopback_bw", "loopback_lat", true),
      .limiter = read_optional_link(element, "limiter_link", "", false)};
  const std::uint32_t zone = resources.builder.open_zone(in_parent);
  ClusterZone made = topology.make(cluster, resources.builder);
  resources.builder.close_zone(zone, std::move(made.zone));
  const bool first_hosts = resources.builder.host_points().empty();
  resources.builder.add_hosts({zone, 0}, made.hosts, read_host(element), series.name);
  if (!first_hosts) resources.name_hosts();
  if (!flat) return;
  const std::string router = text("{}{}_router{}", element.get("prefix", ""), cluster.id, element.get("suffix", ""));
  resources.name_point(std::string(element.get("router_id", router)), {zone, made.hosts});
}

void allow_only_properties(const Element& element) {
  for (const Element& child : element.children()) {
    if (child.name() != "prop" && child.name() != "disk") child.refuse("prop disk");
  }
}

}  // namespace ringside::simgrid
