#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "machine/messaging.h"

namespace ringside {

/// Hosts are numbered from 0. Switches that can take part in a collective follow them.
using EndpointId = std::uint32_t;
using LinkId = std::uint32_t;

/// Where ranks run: a node, a GPU or a die.
struct Host {
  double flops_per_second = 1e9;  // per core
  int cores = 1;
  double add_bytes_per_second = std::numeric_limits<double>::infinity();  // adding received data to one's own
  double slowdown = 1;  // multiplies the time of computing, adding and software overheads
};

/// One capacity. A full-duplex cable is two links.
struct Link {
  double bytes_per_second = 0;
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

/// How a machine is wired. It holds no bandwidths or latencies, and is safe to use from several threads.
class Topology {
 public:
  virtual ~Topology() = default;

  /// Appends the way from `source` to `destination`, which may be equal, to `route`. `lane` tells apart the
  /// parallel connections of one pair. Throws an InputError that names the cause where there is no way.
  virtual void route(const Machine& machine, EndpointId source, EndpointId destination, std::uint32_t lane,
                     Route& route) const = 0;
  virtual std::string endpoint_name(EndpointId endpoint) const = 0;
  virtual std::string link_name(LinkId link) const = 0;
};

struct Machine {
  std::string name;
  std::vector<Host> hosts;
  std::vector<Link> links;
  std::shared_ptr<const Topology> topology;
  Messaging messaging;
};

}  // namespace ringside
