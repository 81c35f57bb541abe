#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hardware/machine.h"
#include "hardware/node/node_links.h"
#include "hardware/wiring.h"

namespace ringside {

/// How Ringside's own machines are wired: level within level. A message crosses the lowest level that holds both its
/// ends. It gets there by a NIC, if that level has them, and otherwise through the level beneath.
class Hierarchy : public Topology {
 public:
  struct Layer {
    std::unique_ptr<Wiring> wiring;
    bool switched = false;
    int hosts_per_port = 1;       // a node if the level has NICs, else a member
    int hosts_per_station = 1;    // the same, except for members that are linked directly
    int nics = 0;                 // per node
    std::optional<LinkId> ports;  // the first link at a port: for each of the whole machine, out and then in
    std::optional<int> gateway;   // the member through which the level above is reached
    std::uint64_t seed = 0;
    int queue_pairs = 1;  // above 1 only under hashed routing
    double reduction_seconds = 0;
  };
  struct Named {
    LinkBlock block;
    LinkNamer name;
  };

  void route(const Machine& machine, EndpointId source, EndpointId destination, std::uint32_t lane,
             Route& way) const override;
  void route_by_nics(const Machine& machine, HostNic source, HostNic destination, std::uint32_t lane,
                     Route& way) const override;
  LinkId nic_link(int node, int nic) const override;
  std::string endpoint_name(EndpointId endpoint) const override;
  std::string link_name(LinkId link) const override;

  /// "node7", "rack2", "node0.gpu3": by its number in the whole machine.
  std::string member_name(int level, int member) const;
  std::string node_name(int node) const;

  // Set by build_machine.
  Shape shape;
  std::string node_noun;
  EndpointId hosts = 0;
  std::vector<Layer> layers;      // one for each level
  std::vector<Named> names;       // ascending
  std::vector<LinkBlock> memory;  // each host is a unit
  LinkBlock tree;
  NodeLinks node_links;

 private:
  struct Trip;

  void connect(const Trip& trip, HostNic source, HostNic destination) const;
  /// False unless the two are in one node, and their way is more than one NVLink.
  bool connect_inside_node(const Trip& trip, EndpointId source, EndpointId destination) const;
  void cross_leg(const Trip& trip, EndpointId host, const NodeLinks::Leg& leg) const;
  void reach_nic(const Trip& trip, HostNic host, bool outwards) const;
  void cross_level(const Trip& trip, int level, HostNic source, HostNic destination) const;
  /// The destination's rail or, if a NIC of that is dead, the next on which both nodes have a live one.
  int common_rail(const Trip& trip, HostNic source, HostNic destination) const;
  /// Where a host's link to its node's switch is dead, goes out by one NIC and in by another. False if it isn't, or
  /// can't.
  bool bypass_by_nics(const Trip& trip, EndpointId source, EndpointId destination) const;
  void connect_by_nics(const Trip& trip, int level, HostNic source, HostNic destination) const;
  void reach_switch(const Trip& trip, HostNic host, EndpointId reducer, bool outwards) const;
  /// Between a host and the far side of its port on a level.
  void attach(const Trip& trip, int level, HostNic host, bool outwards) const;
  Crossing crossing_of(const Trip& trip, int level, EndpointId host) const;
  Port port_of(int level, HostNic host) const;
  std::vector<int> live_nics(const Trip& trip, HostNic host) const;
};

}  // namespace ringside
