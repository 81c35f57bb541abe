#include "execute/nccl/pipeline_costs.h"

#include <algorithm>

#include "core/text.h"
#include "execute/bottleneck.h"

namespace ringside {

LinkShares::LinkShares(const NcclCommunicator& communicator, const std::vector<CollectivePlan>& plans,
                       const std::vector<LaneConnections>& lanes)
    : communicator_(communicator), loads_(communicator.machine.links.size()) {
  const Machine& machine = communicator.machine;
  Route route;
  for (const LaneConnections& lane : lanes) {
    for (const LaneConnections::Connection& connection : lane.connections) {
      const Message message = message_on(plans, lane, connection);
      route.clear();
      machine.topology->route(machine, message.source, message.destination, message.lane, route);
      for (const Hop& hop : route.hops) {
        loads_[hop.link].weight += static_cast<float>(hop.share * message.bytes);
        loads_[hop.link].connections += static_cast<float>(hop.share);
      }
    }
  }
}

LinkShares::Crowd LinkShares::crowd_on(const Route& route) const {
  using enum NcclCommunicator::Wire;
  Crowd crowd;
  for (const Hop& hop : route.hops) {
    const NcclCommunicator::Wire wire = communicator_.wires[hop.link];
    const double seconds = loads_[hop.link].weight / communicator_.machine.links[hop.link].bytes_per_second;
    Crowd::Fullest& fullest = wire == nvlink ? crowd.nvlink : crowd.network;
    // A fabric that just keeps up with the NICs is not to blame.
    if (seconds > fullest.seconds_per_byte * (1 + 1e-6)) fullest = {seconds, hop.link};
    if (wire == nic) crowd.nic_connections = std::max<double>(crowd.nic_connections, loads_[hop.link].connections);
  }
  return crowd;
}

Likeness LinkShares::likeness_of(const Message& message, Route& route) const {
  const Machine& machine = communicator_.machine;
  route.clear();
  machine.topology->route(machine, message.source, message.destination, message.lane, route);
  const Crowd crowd = crowd_on(route);
  return Likeness()
      .add(communicator_.crosses_network(message.source, message.destination))
      .add_number(message.bytes)
      .add_number(route.latency_seconds)
      .add_number(crowd.nvlink.seconds_per_byte)
      .add_number(crowd.network.seconds_per_byte)
      .add_number(crowd.nic_connections)
      .add_number(communicator_.slowdown(message.source, message.destination));
}

PipelineCostModel::PipelineCostModel(const NcclCommunicator& communicator, const LinkShares& shares,
                                     const Options& options)
    : communicator_(communicator),
      shares_(shares),
      options_(options),
      costs_(communicator.library.costs(options.choice.protocol)) {
  using enum NcclAlgorithm;
  const NcclLibrary& library = communicator.library;
  const auto [algorithm, protocol] = options.choice;
  const int nodes = communicator.layout().node_count();
  nvlink_efficiency_ = algorithm == ring || algorithm == tree
                           ? library.nvlink_efficiency * costs_.efficiency * payload_share(protocol)
                       : nodes == 1 ? library.nvls_efficiency
                                    : library.nvls_tree_efficiency;
  const bool nics_have_several_peers = (algorithm == tree || algorithm == nvls_tree) && nodes > 2;
  network_efficiency_ =
      library.network_efficiency * payload_share(protocol) * (nics_have_several_peers ? library.tree_efficiency : 1);
}

void PipelineCostModel::describe(const Message& message, Flow& flow) {
  const Machine& machine = communicator_.machine;
  const NcclCut& cut = options_.cut;
  route_.clear();
  hops_.clear();
  machine.topology->route(machine, message.source, message.destination, message.lane, route_);
  communicator_.charge(route_, nvlink_efficiency_, network_efficiency_, hops_);

  const LinkShares::Crowd crowd = shares_.crowd_on(route_);
  const double on_nvlink = crowd.nvlink.seconds_per_byte / nvlink_efficiency_;
  const double on_network = crowd.network.seconds_per_byte / network_efficiency_;
  const double weight = message.bytes / cut.slicing.slice_bytes;
  const double slowdown = communicator_.slowdown(message.source, message.destination);
  fullest_ = on_nvlink > on_network ? crowd.nvlink.link : crowd.network.link;
  link_rate_ = weight / std::max(on_nvlink, on_network);
  channel_rate_ = costs_.channel_bytes_per_second * cut.channel_share / slowdown;
  window_rate_ = buffer_bytes(options_.choice.protocol) * cut.channels / cut.lanes / (2 * route_.latency_seconds);
  const double own_rate = std::min(channel_rate_, window_rate_);

  flow = {.hops = hops_,
          .bytes = message.bytes,
          .most_bytes_per_second = std::min(own_rate, link_rate_),
          .weight = weight,
          .delivery_seconds = route_.latency_seconds};
  if (communicator_.crosses_network(message.source, message.destination)) {
    add_proxy_costs(flow, slowdown, crowd.nic_connections);
  } else {
    add_handover_costs(flow, slowdown);
  }
}

/// The channels of a ring move in step, and so the links idle while they hand over. In a chain other channels use them
/// meanwhile, and the handover holds back only a channel that has no time to spare.
void PipelineCostModel::add_handover_costs(Flow& flow, double slowdown) const {
  const int messages = options_.cut.messages_per_handover;
  const double handover = costs_.hop_seconds * slowdown;
  // A ring's chunk may go in two slices. The sender fences each, but copies the second while the first one's flag is in
  // flight. That flight takes as long as a hop of LL, which has no fence.
  const double flight = std::min(handover, communicator_.library.costs(Protocol::ll).hop_seconds);
  const double spare = messages == 1 ? flight * (1 - 1.0 / options_.cut.slicing.slices)
                                     : std::max(0.0, flow.bytes / link_rate_ - flow.bytes / channel_rate_);
  flow.latency_seconds = std::max(0.0, handover / messages - spare);
  flow.delivery_seconds += handover - flow.latency_seconds;
}

/// The CPU's proxy works beside the GPU, so its costs delay the message but not the sender.
void PipelineCostModel::add_proxy_costs(Flow& flow, double slowdown, double nic_connections) const {
  const NcclLibrary& library = communicator_.library;
  const Protocol protocol = options_.choice.protocol;
  const NcclCut& cut = options_.cut;
  const double chunk_bytes = flow.bytes * cut.messages_per_handover * cut.lanes / cut.channels;
  flow.delivery_seconds += costs_.network_seconds * slowdown;
  if (protocol == Protocol::ll) flow.delivery_seconds += chunk_bytes / library.ll_proxy_bytes_per_second;
  if (chunk_bytes / payload_share(protocol) >= library.eager_bytes) flow.delivery_seconds += library.rendezvous_seconds;
  // The NIC sees whole chunks, and there is no gap before the first.
  const auto chunks = static_cast<double>(cut.slicing.chunks);
  const double gaps_per_message =
      cut.messages_per_handover == 1 ? 1 : (chunks - 1) / (chunks * cut.messages_per_handover - 1);
  flow.interval_seconds = costs_.gap_seconds * nic_connections * gaps_per_message;
}

Bottleneck PipelineCostModel::limit_on(const Message& message) {
  using Kind = Bottleneck::Kind;
  Flow flow;
  describe(message, flow);
  const double moving = flow.bytes / flow.most_bytes_per_second;
  if (flow.interval_seconds > flow.latency_seconds + moving) return {Kind::nics, "the NICs' message rate"};
  if (flow.latency_seconds > moving) return {Kind::latency, "latency"};
  if (window_rate_ < std::min(link_rate_, channel_rate_))
    return {Kind::latency, "the buffers, which cover too little of the round trip"};
  if (link_rate_ <= channel_rate_) return bottleneck_at(communicator_, fullest_);
  if (communicator_.slowdown(message.source, message.destination) > 1) return {Kind::processor, "a slow GPU"};
  return {Kind::channels, text("the speed of {}", counted(options_.cut.channels, "channel"))};
}

}  // namespace ringside
