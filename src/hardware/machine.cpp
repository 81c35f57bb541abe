#include "hardware/machine.h"

#include <algorithm>

#include "core/error.h"
#include "core/text.h"

namespace ringside {

const LinkClass* class_of(const Machine& machine, LinkId link) {
  const auto after = std::upper_bound(machine.link_classes.begin(), machine.link_classes.end(), link,
                                      [](LinkId id, const LinkClass& links) { return id < links.first; });
  return after == machine.link_classes.begin() ? nullptr : &*(after - 1);
}

bool nic_is_alive(const Machine& machine, int node, int nic) {
  return machine.faulty_links.empty() || machine.links[machine.topology->nic_link(node, nic)].bytes_per_second > 0;
}

int nic_of(const Machine& machine, EndpointId host) {
  const Shape& shape = machine.shape;
  if (shape.nics_per_node == 0) return 0;
  return live_nic_from(machine, static_cast<int>(host) / shape.hosts_per_node,
                       shape.first_nic_of(static_cast<int>(host) % shape.hosts_per_node));
}

int live_nic_from(const Machine& machine, int node, int nic) {
  for (int step = 0; step < machine.shape.nics_per_node; ++step) {
    const int next = (nic + step) % machine.shape.nics_per_node;
    if (nic_is_alive(machine, node, next)) return next;
  }
  throw InputError(text("the machine is cut in two: node {} is cut off, since all its NICs are dead", node));
}

std::vector<EndpointId> place_ranks(const Machine& machine, int ranks, Placement placement) {
  const Shape& shape = machine.shape;
  const int nodes = (ranks + shape.ranks_per_node - 1) / shape.ranks_per_node;
  if (nodes > shape.nodes) {
    throw InputError(text("{} at {} per node need {}, and {} has {}; raise --nodes or --ranks-per-node",
                          counted(ranks, "rank"), shape.ranks_per_node, counted(nodes, "node"), machine.name,
                          with_commas(shape.nodes)));
  }
  // Few ranks take the first hosts of a node; many share its hosts evenly.
  const int slots = std::max(shape.ranks_per_node, shape.hosts_per_node);
  std::vector<EndpointId> hosts(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    const int node = placement == Placement::block ? rank / shape.ranks_per_node : rank % nodes;
    const std::int64_t local = placement == Placement::block ? rank % shape.ranks_per_node : rank / nodes;
    hosts[rank] = static_cast<EndpointId>(node * shape.hosts_per_node + local * shape.hosts_per_node / slots);
  }
  return hosts;
}

}  // namespace ringside
