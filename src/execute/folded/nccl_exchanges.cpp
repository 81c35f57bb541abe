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

/// All lanes or, where the machine is regular, a sample of them.
std::vector<RoundSample> lanes_to_follow(const NcclCommunicator& communicator, const CollectivePlan& plan) {
  constexpr int max_near_lanes = 8;
  constexpr int few_lanes = 64;
  const double messages = static_cast<double>(communicator.groups.size()) * plan.call.members * plan.lanes;
  const auto is_in_order = [](const std::vector<EndpointId>& hosts) {
    return std::is_sorted(hosts.begin(), hosts.end());
  };
  const bool in_order = std::all_of(communicator.groups.begin(), communicator.groups.end(), is_in_order);
  if (in_order && loads_vary_smoothly(communicator.machine) && plan.lanes > few_lanes)
    return sample_rounds(plan.lanes, max_near_lanes);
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

void take_lane(const CollectivePlan& plan, const RoundSample& lane,
               const std::function<void(const RoundMessage&)>& take) {
  Step step;
  for (Turn turn{0, static_cast<int>(lane.number)}; turn.member < plan.call.members; ++turn.member, step.clear()) {
    plan.schedule(plan.call, turn, step);
    for (const Transfer& transfer : step.transfers) {
      if (transfer.direction != Direction::receive) take({message_of(plan, turn, transfer), lane.rounds});
    }
  }
}

}  // namespace

const FoldedFlows& NcclFolder::exchange_for(bool pxn) const {
  Exchange& exchange = exchanges_[pxn ? 1 : 0];
  std::call_once(exchange.once, [&] {
    const std::vector<CollectivePlan> plans = planner_.exchanges(folded_message_bytes);
    const std::vector<RoundSample> lanes = lanes_to_follow(communicator_, plans.front());
    const RoundTraffic traffic = [&](const auto& take) {
      for (const CollectivePlan& plan : plans) {
        for (const RoundSample& lane : lanes) take_lane(plan, lane, take);
      }
    };
    ExchangeCostModel costs(communicator_, pxn);
    exchange.folded.emplace(communicator_.machine, costs, traffic);
  });
  return *exchange.folded;
}

FoldedCall NcclFolder::fold_exchange(const NcclCall& call, bool with_links) const {
  using Kind = Bottleneck::Kind;
  const CollectivePlan& plan = call.plans.front();
  const double bytes = plan.call.bytes();
  const FoldedFlows& flows = exchange_for(call.pxn);
  ExchangeCostModel costs(communicator_, call.pxn);
  const FoldedFlows::Timing timing = flows.time(costs, bytes / folded_message_bytes);
  Flow last;
  costs.describe(timing.last.message, last);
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

  std::vector<Hop> hops;
  for (const FoldedFlows::Load& load : flows.loads()) {
    hops.push_back({load.link, load.bytes / folded_message_bytes * costs.gap_factor(load.link, bytes)});
  }
  shorten_stream(folded.fluid,
                 std::max(channel_seconds, set_links(folded.fluid, communicator_.machine, std::move(hops))));
  return folded;
}

}  // namespace ringside
