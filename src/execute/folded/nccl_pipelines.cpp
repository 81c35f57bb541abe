// Folds NCCL's rings, trees and NVLS. With fixed shares, each message takes a time that is known in advance, and a
// call takes as long as its longest sequence of dependent messages, which FoldedPipelines finds. This file splits that
// time into the fill and the stream of a FluidForm.

#include <algorithm>

#include "execute/fluid.h"
#include "execute/folded/nccl_folder.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

std::vector<int> head_to_tail(const LaneConnections& lane, int members) {
  constexpr int none = -1;
  std::vector<int> next(members, none);
  std::vector<bool> receives(members);
  for (const LaneConnections::Connection& connection : lane.connections) {
    next[connection.sender] = connection.receiver;
    receives[connection.receiver] = true;
  }
  std::vector<int> order;
  const auto head = static_cast<int>(std::find(receives.begin(), receives.end(), false) - receives.begin());
  for (int member = head; member != none; member = next[member]) order.push_back(member);
  return order;
}

/// The first hop over NVLink and the first over the network stand for all of their kind. The lags are then scaled, so
/// that the longest is `tail_lag_seconds`.
std::vector<std::vector<ChainStop>> chains_with_lags(const NcclCommunicator& communicator,
                                                     const std::vector<std::vector<int>>& orders, double message_bytes,
                                                     CostModel& costs, double tail_lag_seconds) {
  const std::vector<EndpointId>& hosts = communicator.groups.front();
  std::array<std::optional<double>, 2> hop_seconds;
  std::vector<std::vector<ChainStop>> chains;
  double longest = 0;
  for (const std::vector<int>& order : orders) {
    std::vector<ChainStop>& chain = chains.emplace_back(1, ChainStop{order.front()});
    for (std::size_t at = 1; at < order.size(); ++at) {
      const Message message{hosts[order[at - 1]], hosts[order[at]], 0, message_bytes};
      std::optional<double>& seconds =
          hop_seconds[communicator.crosses_network(message.source, message.destination) ? 1 : 0];
      if (!seconds) {
        Flow flow;
        costs.describe(message, flow);
        seconds = times_of(flow).arrival_seconds;
      }
      chain.push_back({order[at], chain.back().lag_seconds + *seconds});
    }
    longest = std::max(longest, chain.back().lag_seconds);
  }
  for (std::vector<ChainStop>& chain : chains) {
    for (ChainStop& stop : chain) stop.lag_seconds *= tail_lag_seconds / longest;
  }
  return chains;
}

}  // namespace

FoldedCall NcclFolder::fold(const NcclCall& call, bool with_links, const OnProgress& on_progress) const {
  if (!call.moves_data) return {};
  if (is_nccl_exchange(planner_.collective)) {
    exchange_for(call.pxn, on_progress);
    return fold_exchange(call, with_links);
  }
  pipelines_for(call, on_progress);
  return fold_pipelines(call, with_links);
}

const NcclFolder::Pipelines& NcclFolder::pipelines_for(const NcclCall& call, const OnProgress& on_progress) const {
  Pipelines& pipelines = pipelines_[static_cast<std::size_t>(call.choice.algorithm)][call.chunking.lanes - 1];
  std::call_once(pipelines.once, [&] {
    const std::vector<CollectivePlan> plans = planner_.pipelines(call.choice.algorithm, {}, call.chunking.lanes);
    const std::vector<LaneConnections> lanes = connections_of(plans);
    const ConnectionLoads& loads = pipelines.loads.emplace(communicator_, call.choice.algorithm, plans, lanes);
    Route route;
    StepsProgress progress(progress_between(on_progress, 0.4, 1), lanes.size() * lanes.front().connections.size());
    pipelines.folded.emplace(plans, lanes, [&](const Message& message) {
      progress.step();
      return loads.signature_of(message, route);
    });
    if (planner_.collective != Collective::broadcast && planner_.collective != Collective::reduce) return;
    const NcclLayout& layout = communicator_.layout();
    for (int lane = 0; lane < std::min(call.chunking.lanes, layout.distinct_routes()); ++lane) {
      pipelines.chains.push_back(head_to_tail(lanes[lane], layout.members));
    }
  });
  return pipelines;
}

FoldedCall NcclFolder::fold_pipelines(const NcclCall& call, bool with_links) const {
  const Pipelines& pipelines = pipelines_for(call);
  const NcclChunking& chunking = call.chunking;
  FixedShareCosts costs(communicator_, *pipelines.loads, call.choice, chunking);
  const FoldedPipelines::Timing timing = pipelines.folded->time(call.plans, costs);
  FoldedCall folded{{.fill_seconds = call.plans.front().startup_seconds,
                     .stream_seconds = timing.seconds,
                     .bytes = timing.connection_messages * chunking.slicing.slice_bytes,
                     .weight = static_cast<double>(chunking.channels) / chunking.lanes,
                     .messages = timing.messages},
                    costs.limit_on(timing.slowest),
                    timing.slowest_seconds};
  FluidForm& fluid = folded.fluid;
  if (!pipelines.chains.empty()) {
    fluid.stream_seconds = std::min(timing.slowest_seconds, timing.seconds);
    fluid.chains = chains_with_lags(communicator_, pipelines.chains, chunking.slicing.slice_bytes, costs,
                                    timing.seconds - fluid.stream_seconds);
  }
  if (!with_links) return folded;

  const double link_seconds =
      set_links(fluid, communicator_.machine, pipelines.loads->hops(costs.own, chunking.slicing.slice_bytes));
  if (!fluid.chains.empty()) return folded;
  // A second call like this one doubles the time on the links. Whatever part of that doesn't show in the total was
  // hidden behind latencies or idle channels, and so belongs to the stream.
  FixedShareCosts halved(communicator_, *pipelines.loads, call.choice, chunking, 2);
  const double added_seconds = pipelines.folded->time(call.plans, halved).seconds - timing.seconds;
  Flow flow;
  costs.own.describe(timing.slowest, flow);
  const double channel_seconds = timing.connection_messages * flow.bytes / flow.max_bytes_per_second;
  shorten_stream(fluid, std::max({link_seconds, 2 * link_seconds - added_seconds, channel_seconds}));
  return folded;
}

}  // namespace ringside
