// Folds NCCL's alltoall, sendrecv, gather and scatter. All their messages start together and are equally long, so they
// are one round, which FoldedFlows reduces to a few flows. That is done once, and each size scales the result.

#include <algorithm>

#include "core/error.h"
#include "core/text.h"
#include "execute/bottleneck.h"
#include "execute/fluid.h"
#include "execute/folded/nccl_folder.h"
#include "execute/folded/sampling.h"
#include "libraries/nccl/exchange_costs.h"

namespace ringside {
namespace {

// Any size will do that is too large for the NICs' message rate to matter.
constexpr std::uint64_t folded_message_bytes = 1 << 30;
constexpr int max_near_lanes = 8;
constexpr int few_lanes = 64;

/// Where nodes hold unequal numbers of a group's members, a lane loads the NICs of one node unevenly, and each lane
/// another node's. Only many narrow strata even that out.
std::vector<RoundSample> sample_lanes(const NcclCommunicator& communicator, int lanes) {
  const auto gpus = static_cast<std::size_t>(
      std::min<int>(communicator.machine.shape.ranks_per_node, communicator.layout().gpus_per_node()));
  const auto has_whole_nodes = [&](const NcclNode& domain) { return domain.members.size() % gpus == 0; };
  const std::vector<NcclNode>& domains = communicator.layout().nodes;
  if (std::all_of(domains.begin(), domains.end(), has_whole_nodes)) return sample_rounds(lanes, max_near_lanes);
  constexpr int min_strata = 128;
  const int width = std::max(1, lanes / min_strata);
  std::vector<RoundSample> samples;
  for (int first = 0; first < lanes; first += width) {
    const int rounds = std::min(width, lanes - first);
    samples.push_back({first + rounds / 2, static_cast<double>(rounds)});
  }
  return samples;
}

/// All lanes or, where the machine is regular, a sample of them.
std::vector<RoundSample> lanes_to_follow(const NcclCommunicator& communicator, const CollectivePlan& plan) {
  const double messages = static_cast<double>(communicator.groups.size()) * plan.call.members * plan.lanes;
  const auto is_in_order = [](const std::vector<EndpointId>& hosts) {
    return std::is_sorted(hosts.begin(), hosts.end());
  };
  const bool in_order = std::all_of(communicator.groups.begin(), communicator.groups.end(), is_in_order);
  if (in_order && loads_vary_smoothly(communicator.machine) && plan.lanes > few_lanes)
    return sample_lanes(communicator, plan.lanes);
  constexpr double max_followed_messages = 1 << 24;
  if (messages > max_followed_messages) {
    throw InputError(
        text("alltoall on {} has {} messages. With this routing each takes a way of its own, and the limit "
             "for following them is {}. Use fewer nodes, or a switched fabric with --set routing=spread",
             counted(plan.call.members, "GPU"), with_commas(static_cast<std::int64_t>(messages)),
             with_commas(static_cast<std::int64_t>(max_followed_messages))));
  }
  return sample_rounds(plan.lanes, plan.lanes);
}

/// A few senders at a time, so that their links stay in the processor's cache from one lane to the next.
void take_lanes(const CollectivePlan& plan, const std::vector<RoundSample>& lanes,
                const std::function<void(const RoundMessage&)>& take, StepsProgress& progress) {
  constexpr int senders_at_a_time = 512;
  Step step;
  for (int first = 0; first < plan.call.members; first += senders_at_a_time) {
    const int end = std::min(plan.call.members, first + senders_at_a_time);
    for (const RoundSample& lane : lanes) {
      for (Turn turn{first, static_cast<int>(lane.number)}; turn.member < end; ++turn.member, step.clear()) {
        progress.step();
        plan.schedule(plan.call, turn, step);
        for (const Transfer& transfer : step.transfers) {
          if (transfer.direction != Direction::receive) take({message_of(plan, turn, transfer), lane.rounds});
        }
      }
    }
  }
}

}  // namespace

const NcclFolder::Exchange& NcclFolder::exchange_for(bool pxn, const OnProgress& on_progress) const {
  Exchange& exchange = exchanges_[pxn ? 1 : 0];
  std::call_once(exchange.once, [&] {
    std::vector<CollectivePlan> plans = planner_.exchanges(folded_message_bytes);
    const int all_lanes = plans.front().lanes;
    if (all_lanes > few_lanes && can_count_trunks(communicator_.machine)) {
      exchange.trunks = count_alltoall_trunks(communicator_, pxn, on_progress);
      // The other links carry the same whatever the order of the ranks, and a sample needs them in order.
      for (CollectivePlan& plan : plans) std::sort(plan.endpoints.begin(), plan.endpoints.end());
    }
    const std::vector<RoundSample> lanes =
        exchange.trunks ? sample_lanes(communicator_, all_lanes) : lanes_to_follow(communicator_, plans.front());
    StepsProgress progress(exchange.trunks ? nullptr : on_progress,
                           plans.size() * lanes.size() * plans.front().call.members);
    const RoundTraffic traffic = [&](const auto& take) {
      for (const CollectivePlan& plan : plans) take_lanes(plan, lanes, take, progress);
    };
    ExchangeCostModel costs(communicator_, pxn);
    CostsWithoutTrunks short_costs(communicator_, costs);
    exchange.folded.emplace(communicator_.machine, exchange.trunks ? static_cast<CostModel&>(short_costs) : costs,
                            traffic);
  });
  return exchange;
}

FoldedCall NcclFolder::fold_exchange(const NcclCall& call, bool with_links) const {
  using Kind = Bottleneck::Kind;
  const CollectivePlan& plan = call.plans.front();
  const double bytes = plan.call.bytes();
  const Exchange& exchange = exchange_for(call.pxn);
  const FoldedFlows& flows = *exchange.folded;
  ExchangeCostModel costs(communicator_, call.pxn);
  CostsWithoutTrunks short_costs(communicator_, costs);
  CostModel& folded_costs = exchange.trunks ? static_cast<CostModel&>(short_costs) : costs;
  FoldedFlows::Timing timing = flows.time(folded_costs, bytes / folded_message_bytes);
  Flow last;
  folded_costs.describe(timing.last.message, last);
  // A fabric that just keeps up with the NICs is not to blame.
  if (exchange.trunks && exchange.trunks->seconds_per_byte * bytes > timing.busiest_seconds * (1 + 1e-6)) {
    timing.busiest = exchange.trunks->busiest;
    timing.busiest_seconds = exchange.trunks->seconds_per_byte * bytes;
    timing.last_seconds = std::max(timing.last_seconds, timing.busiest_seconds + last.latency_seconds);
  }
  const double channel_seconds = last.bytes / last.max_bytes_per_second;
  // On a merged link a late flow may use the links of those that have ended, which it can't reach.
  constexpr double solver_precision = 1.005;
  double alone = 0;
  for (const Hop& hop : last.hops)
    alone = std::max(alone, last.bytes * hop.share / communicator_.machine.links[hop.link].bytes_per_second);
  alone += last.latency_seconds;

  FoldedCall folded{{.fill_seconds = plan.startup_seconds,
                     .stream_seconds = alone > solver_precision * timing.last_seconds ? alone : timing.last_seconds,
                     .bytes = bytes,
                     .messages = timing.messages},
                    bottleneck_at(communicator_, timing.busiest),
                    std::max(channel_seconds, timing.busiest_seconds)};
  if (channel_seconds > timing.busiest_seconds) {
    folded.limit = {Kind::channels, "the speed of the channels to one peer"};
  } else if (costs.gap_factor(timing.busiest, bytes) > 1) {
    folded.limit = {Kind::nics, "the NICs' message rate"};
  }
  if (!with_links) return folded;

  std::vector<Hop> hops = exchange.trunks ? exchange.trunks->hops : std::vector<Hop>();
  for (const FoldedFlows::Load& load : flows.loads()) {
    hops.push_back({load.link, load.bytes / folded_message_bytes * costs.gap_factor(load.link, bytes)});
  }
  shorten_stream(folded.fluid,
                 std::max(channel_seconds, set_links(folded.fluid, communicator_.machine, std::move(hops))));
  return folded;
}

}  // namespace ringside
