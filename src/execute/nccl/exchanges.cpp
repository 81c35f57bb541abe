#include "execute/nccl/exchanges.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/error.h"
#include "core/text.h"
#include "execute/bottleneck.h"
#include "execute/folded/sampling.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

// Any size will do for folding, since all messages are equal.
constexpr std::uint64_t folded_message_bytes = 1 << 30;

class ExchangeCostModel : public CostModel {
 public:
  ExchangeCostModel(const NcclCommunicator& communicator, bool pxn) : communicator_(communicator), pxn_(pxn) {}

  void describe(const Message& message, Flow& flow) override {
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
    communicator_.charge(route_, library.p2p_nvlink_efficiency, library.p2p_network_efficiency, hops_);
    for (Hop& hop : hops_) {
      if (communicator_.wires[hop.link] == NcclCommunicator::Wire::nic)
        hop.share *= gap_factor(hop.link, message.bytes);
    }

    const ProtocolCosts& costs = library.costs(exchange_protocol(message.bytes));
    const double slowdown = communicator_.slowdown(message.source, message.destination);
    double rate = channels_per_peer(communicator_, message.bytes) * library.p2p_channel_bytes_per_second;
    if (remote) rate = std::min(rate, library.peer_bytes_per_second);
    flow = {.hops = hops_,
            .bytes = message.bytes,
            .latency_seconds = route_.latency_seconds + (remote ? costs.network_seconds : costs.hop_seconds) * slowdown,
            .most_bytes_per_second = rate / slowdown};
  }

  /// A message too short to fill the gap occupies its NIC as if it were this many times longer.
  double gap_factor(LinkId nic, double bytes) const {
    const NcclLibrary& library = communicator_.library;
    const double rate = communicator_.machine.links[nic].bytes_per_second * library.p2p_network_efficiency;
    return std::max(1.0, library.p2p_gap_seconds * rate / bytes);
  }

 private:
  const NcclCommunicator& communicator_;
  bool pxn_;
  Route route_;
  std::vector<Hop> hops_;
};

/// All lanes or, where the machine is regular, a sample of them.
std::vector<RoundSample> lanes_to_follow(const NcclCommunicator& communicator, const CollectivePlan& plan) {
  constexpr int most_near_lanes = 8;
  constexpr int few_lanes = 64;
  const double messages = static_cast<double>(communicator.groups.size()) * plan.call.members * plan.lanes;
  const auto is_in_order = [](const std::vector<EndpointId>& hosts) {
    return std::is_sorted(hosts.begin(), hosts.end());
  };
  const bool in_order = std::all_of(communicator.groups.begin(), communicator.groups.end(), is_in_order);
  if (in_order && loads_vary_smoothly(communicator.machine) && plan.lanes > few_lanes)
    return sample_rounds(plan.lanes, most_near_lanes);
  constexpr double most_followed_messages = 1 << 24;
  if (messages > most_followed_messages) {
    throw InputError(
        text("alltoall on {} has {} messages. With this routing each takes a way of its own, and the limit "
             "for following them is {}. Use fewer nodes, or a switched fabric with --set routing=spread",
             counted(plan.call.members, "GPU"), with_commas(static_cast<std::int64_t>(messages)),
             with_commas(static_cast<std::int64_t>(most_followed_messages))));
  }
  return sample_rounds(plan.lanes, plan.lanes);
}

}  // namespace

Protocol exchange_protocol(double message_bytes) {
  constexpr double most_ll_bytes = 16 * 1024;
  return message_bytes <= most_ll_bytes ? Protocol::ll : Protocol::simple;
}

int channels_per_peer(const NcclCommunicator& communicator, double message_bytes) {
  constexpr double least_part_bytes = 64 * 1024;
  constexpr double most_part_bytes = 16 * 1024 * 1024;
  const auto all = static_cast<int>(std::bit_ceil(static_cast<unsigned>(communicator.channels)));
  const int wanted = static_cast<int>(std::clamp<double>(std::ceil(message_bytes / least_part_bytes), 1, all));
  if (communicator.layout().node_count() > 1) return wanted;
  const auto peers = static_cast<int>(std::bit_ceil(static_cast<unsigned>(communicator.layout().members)));
  int channels = std::clamp(all / peers, 1, wanted);
  while (message_bytes / channels > most_part_bytes && channels <= all / 2) channels *= 2;
  return channels;
}

std::vector<CollectivePlan> NcclExchanges::plans_of(std::uint64_t message_bytes) const {
  std::vector<CollectivePlan> plans;
  for (const std::vector<EndpointId>& hosts : communicator_.groups) {
    const Call call{.collective = collective_, .members = static_cast<int>(hosts.size()), .count = message_bytes};
    plans.push_back({nccl_exchange, call, nccl_exchange_lanes(call), hosts});
  }
  return plans;
}

void NcclExchanges::fold() const {
  const std::vector<CollectivePlan> plans = plans_of(folded_message_bytes);
  const std::vector<RoundSample> lanes = lanes_to_follow(communicator_, plans.front());
  const Traffic traffic = [&](const auto& take) {
    Step step;
    for (const CollectivePlan& plan : plans) {
      for (const RoundSample& lane : lanes) {
        for (Turn turn{0, static_cast<int>(lane.number)}; turn.member < plan.call.members; ++turn.member) {
          step.clear();
          plan.schedule(plan.call, turn, step);
          for (const Transfer& transfer : step.transfers) {
            if (transfer.direction == Direction::receive) continue;
            take({{plan.endpoints[turn.member], plan.endpoints[transfer.peer], static_cast<std::uint32_t>(turn.lane),
                   transfer.bytes},
                  lane.rounds});
          }
        }
      }
    }
  };
  ExchangeCostModel costs(communicator_, pxn_);
  folded_.emplace(communicator_.machine, costs, traffic);
}

NcclTiming NcclExchanges::time(std::uint64_t message_bytes, bool exact) const {
  const int members = communicator_.layout().members;
  if (exact && collective_ == Collective::alltoall) {
    // All messages are under way at once, which costs several times as much as in a pipeline.
    constexpr double crowding = 16;
    check_exact_is_feasible(static_cast<double>(communicator_.groups.size()) * members * (members - 1), crowding);
  }
  std::call_once(once_, [&] { fold(); });
  ExchangeCostModel costs(communicator_, pxn_);
  const auto bytes = static_cast<double>(message_bytes);
  const FoldedFlows::Timing timing = folded_.value().time(costs, bytes / folded_message_bytes);
  const double moving =
      exact
          ? simulate_exact(without_mpi(communicator_.machine), plans_of(message_bytes), {.cost_model = &costs}).seconds
          : timing.last_seconds;
  const double seconds = communicator_.library.p2p_overhead_seconds + moving;

  Flow last;
  costs.describe(timing.last.message, last);
  const double alone = last.bytes / last.most_bytes_per_second;
  using Kind = Bottleneck::Kind;
  if (std::max(alone, timing.busiest_seconds) < seconds / 2) return {seconds, {Kind::latency, "latency"}};
  if (alone > timing.busiest_seconds) return {seconds, {Kind::channels, "the speed of the channels to one peer"}};
  const bool on_nic = communicator_.wires[timing.busiest] == NcclCommunicator::Wire::nic;
  if (on_nic && costs.gap_factor(timing.busiest, bytes) > 1) return {seconds, {Kind::nics, "the NICs' message rate"}};
  return {seconds, bottleneck_at(communicator_, timing.busiest)};
}

}  // namespace ringside
