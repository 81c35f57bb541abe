#include "execute/folded/fixed_shares.h"

#include <algorithm>

#include "core/text.h"
#include "execute/bottleneck.h"

namespace ringside {

ConnectionLoads::ConnectionLoads(const NcclCommunicator& communicator, NcclAlgorithm algorithm, const Lanes& lanes)
    : communicator_(communicator), algorithm_(algorithm), loads_(communicator.machine.links.size()) {
  for (const LaneConnections* lane : lanes) {
    lane->for_each([&](const auto& /*connection*/, const LaneConnections::Shape& shape, std::span<const LinkId> links) {
      for (std::size_t at = 0; at < links.size(); ++at) {
        loads_[links[at]].weight += static_cast<float>(shape.shares[at] * shape.bytes);
        loads_[links[at]].connections += static_cast<float>(shape.shares[at]);
      }
    });
  }
}

ConnectionLoads::Contention ConnectionLoads::contention_on(const Route& route) const {
  using enum NcclCommunicator::LinkKind;
  Contention contention;
  for (const Hop& hop : route.hops) {
    const NcclCommunicator::LinkKind kind = communicator_.link_kinds[hop.link];
    const Load& load = loads_[hop.link];
    const double seconds = load.weight / communicator_.machine.links[hop.link].bytes_per_second;
    BusiestLink& busiest = contention.busiest[static_cast<std::size_t>(std::min(kind, nic))];
    // A fabric that just keeps up with the NICs is not to blame.
    if (seconds > busiest.seconds_per_byte * (1 + 1e-6)) busiest = {seconds, hop.link, load.connections};
    if (kind == nic) contention.nic_connections = std::max<double>(contention.nic_connections, load.connections);
  }
  return contention;
}

Signature ConnectionLoads::signature_of(const Message& message) const {
  Route route;
  communicator_.route(algorithm_, message, route);
  const Contention contention = contention_on(route);
  Signature signature;
  for (std::size_t kind = 0; kind < contention.busiest.size(); ++kind) {
    const double seconds_per_byte = contention.busiest[kind].seconds_per_byte;
    if (seconds_per_byte > 0) signature.add(kind).add_number(seconds_per_byte);
  }
  return signature.add(communicator_.crosses_network(message.source, message.destination))
      .add_number(message.bytes)
      .add_number(route.latency_seconds)
      .add_number(contention.nic_connections)
      .add_number(communicator_.slowdown(message.source, message.destination));
}

std::vector<Hop> ConnectionLoads::hops(const PipelineCostModel& costs, double slice_bytes) const {
  std::vector<Hop> hops;
  for (LinkId link = 0; link < loads_.size(); ++link) {
    const Load& load = loads_[link];
    if (load.weight == 0) continue;
    const NcclCommunicator::LinkKind kind = communicator_.link_kinds[link];
    double share = load.weight / costs.efficiencies()[static_cast<std::size_t>(kind)];
    if (kind == NcclCommunicator::LinkKind::nic) {
      const double gap_bytes = costs.nic_gap_seconds() * communicator_.machine.links[link].bytes_per_second;
      share = std::max(share, load.connections * gap_bytes / slice_bytes);
    }
    hops.push_back({link, share});
  }
  return hops;
}

void FixedShareCosts::describe(const Message& message, Flow& flow) {
  own.describe(message, flow);
  const ConnectionLoads::Contention contention = loads_.contention_on(own.route());
  double seconds_per_byte = 0;
  for (std::size_t kind = 0; kind < contention.busiest.size(); ++kind) {
    double seconds = contention.busiest[kind].seconds_per_byte / own.efficiencies()[kind];
    if (lanes_of_route_ && seconds > 0 && kind == static_cast<std::size_t>(NcclCommunicator::LinkKind::nvlink))
      seconds *= std::min(1.0, (2 + *lanes_of_route_ / contention.busiest[kind].connections) / 3);
    if (seconds >= seconds_per_byte) busiest_ = contention.busiest[kind].link;
    seconds_per_byte = std::max(seconds_per_byte, seconds);
  }
  const double share_rate = message.bytes / chunking_.slicing.slice_bytes / seconds_per_byte / calls_;
  limited_by_link_ = share_rate <= flow.max_bytes_per_second;
  flow.max_bytes_per_second = std::min(flow.max_bytes_per_second, share_rate);
  flow.interval_seconds = std::max(flow.interval_seconds, flow.nic_gap_seconds * contention.nic_connections * calls_);
}

Bottleneck FixedShareCosts::limit_on(const Message& message) {
  using Kind = Bottleneck::Kind;
  Flow flow;
  describe(message, flow);
  const double moving = flow.bytes / flow.max_bytes_per_second;
  if (flow.nic_gap_seconds > 0 && flow.interval_seconds > moving) return {Kind::nics, "the NICs' message rate"};
  if (std::max(flow.latency_seconds, flow.interval_seconds - moving) > moving) return {Kind::latency, "latency"};
  if (limited_by_link_) return bottleneck_at(communicator_, busiest_);
  if (own.is_limited_by_buffer()) return {Kind::latency, "the buffers, which cover too little of the round trip"};
  if (communicator_.slowdown(message.source, message.destination) > 1) return {Kind::processor, "a slow GPU"};
  return {Kind::channels, text("the speed of {}", counted(chunking_.channels, "channel"))};
}

}  // namespace ringside
