#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/machine/machine_file.h"
#include "hardware/spec.h"

namespace ringside {

inline MachineSpec spec_from_yaml(const std::string& yaml, const std::vector<Override>& overrides = {}) {
  MachineSpec spec = read_machine_spec(parse_yaml(yaml, "m.yaml"));
  for (const Override& change : overrides) apply(spec, change);
  return spec;
}

inline Machine machine_from_yaml(const std::string& yaml, const std::vector<Override>& overrides = {}) {
  return build_machine(spec_from_yaml(yaml, overrides));
}

/// 24 nodes of one host. Its keys suit every topology, with several leaves, pods, routers and groups.
constexpr const char* flat_sample_yaml = R"(
levels:
  - name: fabric
    size: 4x3x2
    bandwidth: 10GB/s
    latency: 1us
    nodes_per_leaf: 4
    leaves_per_pod: 2
    nodes_per_router: 2
    routers_per_group: 3
    links: [0-a, 1-a, 2-a, 3-a, 4-a, 5-a, 6-a, 7-a, 8-b, 9-b, 10-b, 11-b, 12-b, 13-b, 14-b, 15-b,
            a-c, a-d, b-c, b-d, 16-c, 17-d, 16-18, 18-19, 19-20, 20-21, 21-22, 22-23, 23-17]
)";

/// 8 nodes of 4 GPUs and 4 NICs, on rails of 4 nodes to a leaf.
constexpr const char* gpu_sample_yaml = R"(
constants: {nics: 4}
host: {name: gpu}
levels:
  - {name: node, size: 4, topology: switch, bandwidth: 300GB/s, latency: 0.5us, reduction: true}
  - {name: fabric, size: 8, topology: rail, nics: nics, bandwidth: 200Gb/s, latency: 1us, nodes_per_leaf: 4}
)";

inline Route route_between(const Machine& machine, EndpointId source, EndpointId destination, std::uint32_t lane = 0) {
  Route route;
  machine.topology->route(machine, source, destination, lane, route);
  return route;
}

/// Such as "node0.nic0.out node1.nic0.in", with "*0.5" after a link that carries a share.
inline std::string route_words(const Machine& machine, const Route& route) {
  std::string words;
  for (const Hop& hop : route.hops) {
    words += (words.empty() ? "" : " ") + machine.topology->link_name(hop.link);
    if (hop.share != 1) words += "*" + std::to_string(hop.share).substr(0, 4);
  }
  return words;
}

inline std::string way_words(const Machine& machine, EndpointId source, EndpointId destination) {
  return route_words(machine, route_between(machine, source, destination));
}

}  // namespace ringside
