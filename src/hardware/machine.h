#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/finding.h"
#include "hardware/messaging.h"
#include "hardware/nccl.h"
#include "hardware/node/graph.h"
#include "hardware/shape.h"

namespace ringside {

/// Where ranks run: a node, a GPU or a die.
struct Host {
  double flops_per_second = 1e9;  // per core
  int cores = 1;
  double add_bytes_per_second = std::numeric_limits<double>::infinity();  // adding received data to one's own
  double slowdown = 1;  // multiplies the time of computing, adding and software overheads
};

/// One capacity. A full-duplex cable is two links.
struct Link {
  double bytes_per_second = 0;  // 0 for a dead link, which no route uses
  double latency_seconds = 0;
  bool fatpipe = false;  // limits each flow by itself, not their sum
};

struct Hop {
  LinkId link = 0;
  double share = 1;  // the part of the message that crosses the link: below 1 where routing spreads it
};

/// A link may appear more than once; its shares then add up.
struct Route {
  std::vector<Hop> hops;
  double latency_seconds = 0;

  void clear() {
    hops.clear();
    latency_seconds = 0;
  }
};

struct Machine;

/// A host and one of the NICs of its node, numbered within the node.
struct HostNic {
  static constexpr int any = -1;

  EndpointId host = 0;
  int nic = any;
};

/// How a machine is wired. Bandwidths come from Machine::links; some latencies are fixed when it is built. It is safe
/// to use from several threads.
class Topology {
 public:
  virtual ~Topology() = default;

  /// Appends the way from `source` to `destination`, which may be equal, to `route`. `lane` tells apart the
  /// parallel connections of one pair. Throws an InputError that names the cause where there is no way.
  virtual void route(const Machine& machine, EndpointId source, EndpointId destination, std::uint32_t lane,
                     Route& route) const = 0;
  /// Likewise, but by these NICs where the way leads over the network. A dead one hands its traffic to the next.
  virtual void route_by_nics(const Machine& machine, HostNic source, HostNic destination, std::uint32_t lane,
                             Route& way) const {
    route(machine, source.host, destination.host, lane, way);
  }
  /// The link by which a NIC sends; the next link is the one by which it receives. Only if shape.nics_per_node > 0.
  virtual LinkId nic_link(int /*node*/, int /*nic*/) const { return 0; }
  virtual std::string endpoint_name(EndpointId endpoint) const = 0;
  virtual std::string link_name(LinkId link) const = 0;
};

struct Machine {
  std::string name;
  std::vector<Host> hosts;
  std::vector<Link> links;
  std::shared_ptr<const Topology> topology;
  Messaging messaging;
  bool from_simgrid = false;
  Findings notices;                       // what the user should know about how a platform was taken
  std::vector<std::string> idle_options;  // SimGrid's options that were given and change nothing, each with the reason

  std::optional<NcclLibrary> nccl;  // on a GPU machine
  std::optional<NodeGraph> node;    // likewise, unless its nodes are very large

  Shape shape;
  std::vector<LinkClass> link_classes;  // ascending, covering all links; none on a SimGrid platform
  std::vector<std::string> library;     // the algorithms from which the default is chosen; empty for all
  std::vector<LinkId> faulty_links;     // slow or dead, ascending
  std::vector<EndpointId> slow_hosts;   // ascending

  bool healthy() const { return faulty_links.empty() && slow_hosts.empty(); }
};

/// Null on a SimGrid platform.
const LinkClass* class_of(const Machine& machine, LinkId link);

bool nic_is_alive(const Machine& machine, int node, int nic);
/// `nic` or, if that is dead, the next live one of the node. Throws an InputError if all are dead.
int live_nic_from(const Machine& machine, int node, int nic);
/// The host's own NIC or, if that is dead, the next live one of its node. Throws an InputError if all are dead.
int nic_of(const Machine& machine, EndpointId host);

/// `block` fills one node after the other; `cyclic` deals the ranks out to the nodes in turn.
enum class Placement : std::uint8_t { block, cyclic };

/// The host of each rank, at shape.ranks_per_node to a node. Throws an InputError if the machine is too small.
std::vector<EndpointId> place_ranks(const Machine& machine, int ranks, Placement placement = Placement::block);

}  // namespace ringside
