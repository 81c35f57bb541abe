#include "hardware/trunk_counter.h"

#include <algorithm>

namespace ringside {

bool TrunkCounter::suits(const Machine& machine) {
  const Shape& shape = machine.shape;
  if (shape.levels.empty() || shape.nics_per_node > shape.hosts_per_node) return false;
  const Level& level = shape.levels.back();
  if (!has_trunks(level.kind) || level.routing == Routing::spread || level.nics == 0) return false;
  // Traffic goes around these by NICs that it would not use otherwise.
  const auto diverts = [&](LinkId link) {
    const LinkClass::Role role = class_of(machine, link)->role;
    return machine.links[link].bytes_per_second == 0 &&
           (role == LinkClass::Role::access || (role == LinkClass::Role::nic && level.kind == LevelKind::rail_only));
  };
  return std::none_of(machine.faulty_links.begin(), machine.faulty_links.end(), diverts);
}

TrunkCounter::TrunkCounter(const Machine& machine)
    : machine_(machine),
      layer_(dynamic_cast<const Hierarchy&>(*machine.topology).layers.back()),
      has_dead_trunks_(std::any_of(machine.faulty_links.begin(), machine.faulty_links.end(),
                                   [&](LinkId link) {
                                     return machine.links[link].bytes_per_second == 0 &&
                                            class_of(machine, link)->role == LinkClass::Role::trunk;
                                   })),
      ports_(machine.hosts.size()),
      counts_(machine.links.size()) {
  for (EndpointId host = 0; host < ports_.size(); ++host) {
    const int node = static_cast<int>(host) / machine.shape.hosts_per_node;
    // A node that has lost all its NICs is an error only if it has to send.
    bool connected = false;
    for (int nic = 0; nic < layer_.nics && !connected; ++nic) connected = nic_is_alive(machine, node, nic);
    ports_[host] = {node, connected ? nic_of(machine, host) : 0};
  }
}

void TrunkCounter::add(std::span<const Connection> connections) {
  const bool keeps_rail = machine_.shape.levels.back().kind == LevelKind::rail_only;
  passages_.resize(connections.size());
  for (std::size_t at = 0; at < connections.size(); ++at) {
    const auto [source, destination, lane] = connections[at];
    const Port to{ports_[destination].node, ports_[destination].nic};
    const Port from{ports_[source].node, keeps_rail ? to.nic : ports_[source].nic};
    passages_[at] = {source, destination, from, to, connection_hash(source, destination, lane, layer_.seed)};
  }
  Route scratch;
  const Crossing crossing{machine_, scratch};
  for (int left = layer_.queue_pairs; left > 0; --left) {
    if (has_dead_trunks_) {
      layer_.wiring->count_by_routes(crossing, passages_, counts_);
    } else {
      layer_.wiring->count(crossing, passages_, counts_);
    }
    if (left == 1) break;
    for (Passage& passage : passages_) passage.hash = next_queue_pair(passage.hash);
  }
}

}  // namespace ringside
