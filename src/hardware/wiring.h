#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hardware/fabric.h"
#include "hardware/keys.h"
#include "hardware/machine.h"

namespace ringside {

/// Where a message enters or leaves a level. A station is a member or, on switches reached by NICs, a node.
struct Port {
  int station = 0;  // within the unit
  int nic = 0;
};

/// The links of one class, which every unit of a level has alike.
struct LinkBlock {
  LinkId first = 0;
  LinkId per_unit = 0;
};

/// A link as seen from the member or switch that sends on it. Switches are numbered after the members.
struct GraphEdge {
  int to = 0;
  LinkId link = 0;
};

/// What a member or a switch does with the messages for one destination: this share of them goes on by this link.
struct Forwarding {
  int from = 0;
  int to = 0;
  LinkId link = 0;
  double share = 1;
  double latency_seconds = 0;
};

/// A message, or a share of one, on its way through one unit of a level.
struct Crossing {
  const Machine& machine;
  Route& route;
  EndpointId source = 0;
  EndpointId destination = 0;
  std::uint64_t hash = 0;  // of the endpoints, the lane and the seed
  int unit = 0;
  double share = 1;

  LinkId link(const LinkBlock& block, std::int64_t index) const {
    return static_cast<LinkId>(block.first + std::int64_t{unit} * block.per_unit + index);
  }
  bool alive(LinkId id) const { return machine.links[id].bytes_per_second > 0; }
  void cross(LinkId id) const {
    route.hops.push_back({id, share});
    route.latency_seconds += machine.links[id].latency_seconds;
  }
  /// Throws the InputError that names these dead links as the cut.
  [[noreturn]] void cut_by(std::vector<LinkId> dead) const;
  /// Likewise, by the names of the cables.
  [[noreturn]] void cut_at(std::vector<std::string> names) const;
};

/// Scrambles the bits of a number (the finaliser of SplitMix64).
constexpr std::uint64_t scrambled(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// What hashed routing chooses by, for the first queue pair of a connection.
constexpr std::uint64_t connection_hash(EndpointId source, EndpointId destination, std::uint32_t lane,
                                        std::uint64_t seed) {
  return scrambled(scrambled((std::uint64_t{source} << 32 | destination) + seed) + lane);
}
constexpr std::uint64_t next_queue_pair(std::uint64_t hash) { return scrambled(~hash); }

/// One of many whole messages through a level.
struct Passage {
  EndpointId source = 0;
  EndpointId destination = 0;
  Port from;
  Port to;
  std::uint64_t hash = 0;
};

/// The faulty cables of a pool by their numbers, each with the share of its speed that is left.
using CableSpeeds = std::map<std::int64_t, double>;

/// What lies between the ports of one level. The links at the ports themselves (NICs, or a member's link to a switch)
/// are the same for every topology, and are not its concern.
class Wiring {
 public:
  virtual ~Wiring() = default;

  /// The stations may be the same, and then the ports are a NIC apart.
  virtual void route(const Crossing& crossing, Port from, Port to) const = 0;
  /// Between a port and the top of the level's switches, where the level above attaches.
  virtual void climb(const Crossing& /*crossing*/, Port /*port*/, bool /*upwards*/) const {}
  /// Adds one to `counts` at each link that each passage takes. The crossing's route is scratch space.
  void count_by_routes(const Crossing& crossing, std::span<const Passage> passages,
                       std::span<std::uint32_t> counts) const;
  /// The same where none of its links is dead, which a topology may do faster.
  virtual void count(const Crossing& crossing, std::span<const Passage> passages,
                     std::span<std::uint32_t> counts) const {
    count_by_routes(crossing, passages, counts);
  }
  /// Appends the links that leave a vertex, dead ones too. Only where stations are linked directly.
  virtual void edges_of(const Crossing& /*crossing*/, int /*vertex*/, std::vector<GraphEdge>& /*edges*/) const {}
  /// Appends the ways of all stations to one. What leaves a vertex comes together, after all that enters it. A station
  /// whose way is missing or meets a dead link is left to route(). False if the next hop depends on more than the
  /// destination.
  virtual bool ways_to(const Crossing& /*crossing*/, int /*station*/, std::vector<Forwarding>& /*ways*/) const {
    return false;
  }
  /// Tells which cables of a pooled link are faulty, while the machine is built.
  virtual void mark_cables(const Machine& /*machine*/, LinkId /*link*/, const CableSpeeds& /*speeds*/) {}
  /// Tells of a unit in which some of a list's links are slow or dead, once all faults are applied.
  virtual void mark_faults(const Crossing& /*crossing*/) {}

  Fabric fabric;                   // of one unit, without the cables at its ports
  double top_latency_seconds = 0;  // from a port's first switch to the top one

  // Only where stations are linked directly.
  double station_bytes_per_second = 0;  // over all links of the best connected one
  double min_latency_seconds = 0;
};

/// The name of a link, from its unit and its index there. Empty for a link that a topology's numbering leaves unused.
using LinkNamer = std::function<std::string(int unit, int index)>;

/// What a topology is built from.
struct WiringPlan {
  const Section& keys;
  const Level& level;
  const NodeGraph* node = nullptr;     // on a GPU machine
  const NodePlaces* places = nullptr;  // if the stations are nodes with names
  int stations = 0;
  int nics = 1;              // per station
  std::string member_noun;   // "node", "package"
  std::string station_noun;  // likewise
  // Of the links that the topology adds, unless it has a rule of its own.
  double bytes_per_second = 0;
  double latency_seconds = 0;
  /// "node7", "package0.die3". It may be kept.
  std::function<std::string(int unit, int station)> station_name;
  /// "rack2.", or nothing for the outermost level, to put before the name of a switch. It may be kept.
  std::function<std::string(int unit)> prefix;
  /// Adds `per_unit` links to every unit. The class's `first`, `count` and `level` are filled in.
  std::function<LinkBlock(LinkClass links, std::int64_t per_unit, LinkNamer name)> add_links;

  /// Links that join stations directly.
  LinkClass direct_links() const;
  /// A warning that ends with this advice, if a switch has more ports than the radix or than is likely. Else empty.
  std::string doubt_about(const Fabric& fabric, std::string_view advice) const;
  /// Adds a remark if oversubscription leaves these links a rate that their whole cables exceed.
  void remark_on_slowed_cables(Fabric& fabric, std::string_view links, std::int64_t cables, double total_rate) const;
};

struct TopologyEntry {
  std::string_view name;
  LevelKind kind;
  bool switched;  // stations have a link to a switch, rather than to each other
  std::unique_ptr<Wiring> (*wire)(const WiringPlan&);
};

const TopologyEntry& topology_entry(LevelKind kind);
/// Throws an InputError with a suggestion.
const TopologyEntry& topology_entry(std::string_view name);

// Each is defined in the file of its name under topologies/.
std::unique_ptr<Wiring> wire_one_switch(const WiringPlan& plan);
std::unique_ptr<Wiring> wire_full(const WiringPlan& plan);
std::unique_ptr<Wiring> wire_grid(const WiringPlan& plan);
std::unique_ptr<Wiring> wire_fat_tree(const WiringPlan& plan);
std::unique_ptr<Wiring> wire_dragonfly(const WiringPlan& plan);
std::unique_ptr<Wiring> wire_link_list(const WiringPlan& plan);
std::unique_ptr<Wiring> wire_pcie(const WiringPlan& plan);

constexpr std::int64_t divided_up(std::int64_t a, std::int64_t b) { return (a + b - 1) / b; }

}  // namespace ringside
