// NCCL's sends and receives. A message's rate is capped by the channels that serve its peer and, over the network, by
// what one pair of GPUs can reach. A NIC also needs a least time for each message, so a short one is charged as if it
// were longer.

#include "libraries/nccl/exchange_costs.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "libraries/mpi/lower_bounds.h"

namespace ringside {
namespace {

/// A base class, so that the rules exist before the CostModel that refers to them.
struct SendRules {
  Messaging rules;
};

class SendCostModel final : private SendRules, public CostModel {
 public:
  SendCostModel(const Machine& machine, const std::vector<EndpointId>& hosts)
      : SendRules{{.detached_below_bytes = machine.messaging.detached_below_bytes,
                   .eager_below_bytes = machine.messaging.eager_below_bytes}},
        CostModel(rules),
        communicator_(machine, {hosts}),
        exchange_(communicator_, communicator_.library.pxn && can_use_pxn(communicator_)) {
    charges_reduction = false;
  }

  void describe(const Message& message, Flow& flow) override {
    const NcclLibrary& library = communicator_.library;
    exchange_.describe(message, flow);
    const double launch_seconds = communicator_.host_seconds(library.p2p_launch_seconds, 1);
    flow.latency_seconds = std::max(flow.latency_seconds + library.p2p_overhead_seconds,
                                    launch_seconds - flow_alone(communicator_.machine, flow).moving_seconds);
  }

 private:
  NcclCommunicator communicator_;
  ExchangeCostModel exchange_;
};

}  // namespace

Protocol exchange_protocol(double message_bytes) {
  constexpr double max_ll_bytes = 16 * 1024;
  return message_bytes <= max_ll_bytes ? Protocol::ll : Protocol::simple;
}

int channels_per_peer(const NcclCommunicator& communicator, double message_bytes, bool remote) {
  constexpr double min_part_bytes = 64 * 1024;
  constexpr double max_part_bytes = 16 * 1024 * 1024;
  const int all = communicator.exchange_channels();
  const int wanted = static_cast<int>(std::clamp<double>(std::ceil(message_bytes / min_part_bytes), 1, all));
  if (remote && std::isfinite(communicator.library.p2p_network_channel_bytes_per_second))
    return std::min(wanted, communicator.network_peer_channels);
  if (communicator.layout().node_count() > 1) return wanted;
  const auto peers = static_cast<int>(std::bit_ceil(static_cast<unsigned>(communicator.layout().members)));
  int channels = std::clamp(all / peers, 1, wanted);
  while (message_bytes / channels > max_part_bytes && channels <= all / 2) channels *= 2;
  return channels;
}

bool can_use_pxn(const NcclCommunicator& communicator) {
  const NcclLayout& layout = communicator.layout();
  return layout.node_count() > 1 && layout.members > layout.node_count() &&
         communicator.machine.shape.levels.front().kind != LevelKind::pcie &&
         communicator.search.ring.inner_type == PathType::nvl;
}

ExchangeCostModel::ExchangeCostModel(const NcclCommunicator& communicator, bool pxn)
    : CostModel(kernel_messaging()),
      communicator_(communicator),
      pxn_(pxn),
      efficiencies_(communicator.efficiencies(communicator.library.p2p_nvlink_efficiency,
                                              communicator.library.p2p_network_efficiency, 1)) {}

void ExchangeCostModel::describe(const Message& message, Flow& flow) {
  const Machine& machine = communicator_.machine;
  const NcclLibrary& library = communicator_.library;
  const bool remote = communicator_.crosses_network(message.source, message.destination);
  const auto gpus = static_cast<EndpointId>(machine.shape.hosts_per_node);
  const EndpointId relay =
      remote && pxn_ ? message.source - message.source % gpus + message.destination % gpus : message.source;
  route_.clear();
  hops_.clear();
  if (relay != message.source) machine.topology->route(machine, message.source, relay, message.lane, route_);
  machine.topology->route(machine, relay, message.destination, message.lane, route_);
  communicator_.charge(route_, efficiencies_, hops_);
  for (Hop& hop : hops_) hop.share *= gap_factor(hop.link, message.bytes);

  const ProtocolCosts& costs = library.costs(exchange_protocol(message.bytes));
  const double slowdown = communicator_.slowdown(message.source, message.destination);
  const int channels = channels_per_peer(communicator_, message.bytes, remote);
  // For the network a channel only fills a buffer on its own GPU, and so the proxy sets its pace.
  const bool by_proxy = remote && std::isfinite(library.p2p_network_channel_bytes_per_second);
  double rate =
      channels * (by_proxy ? library.p2p_network_channel_bytes_per_second : library.p2p_channel_bytes_per_second);
  if (remote) rate = std::min(rate, library.peer_bytes_per_second);
  const double hop_seconds = (remote ? costs.network_seconds : costs.hop_seconds) +
                             (remote || communicator_.crosses_pcie(route_) ? costs.pcie_seconds : 0);
  flow = {.hops = hops_,
          .bytes = message.bytes,
          .latency_seconds = route_.latency_seconds + hop_seconds * slowdown,
          .max_bytes_per_second = rate / slowdown};
}

double ExchangeCostModel::gap_factor(LinkId link, double bytes) const {
  if (communicator_.link_kinds[link] != NcclCommunicator::LinkKind::nic) return 1;
  const NcclLibrary& library = communicator_.library;
  const double rate = communicator_.machine.links[link].bytes_per_second * library.p2p_network_efficiency;
  return std::max(1.0, library.p2p_gap_seconds * rate / std::max(bytes, 1.0));
}

std::shared_ptr<CostModel> nccl_send_costs(const Machine& machine, const std::vector<EndpointId>& hosts) {
  return std::make_shared<SendCostModel>(machine, hosts);
}

}  // namespace ringside
