// Folds NCCL's rings, trees and NVLS. With fixed shares, each message takes a time that is known in advance, and a
// call takes as long as its longest sequence of dependent messages, which FoldedPipelines finds. That is right for a
// ring whose channels stay in step, and for any pipeline that is full for nearly the whole call. Other calls leave
// links idle for other connections to use, and are timed by running their phases. This file makes that choice, and
// splits the time into the fill and the stream of a FluidForm.

#include <algorithm>
#include <cmath>

#include "execute/fluid.h"
#include "execute/folded/nccl_folder.h"
#include "schedules/nccl/exchange.h"

namespace ringside {
namespace {

/// A tree has this many on 4,096 GPUs, where a call in phases takes a tenth of a second to run.
constexpr double max_phased_connections = 1 << 17;

/// Across nodes, each channel of a ring meets the network at another GPU. So the channels fall out of step, and one
/// uses a node's links while another hands over. Whether that could make the call 2% shorter than at fixed shares.
bool gains_by_falling_out_of_step(const FoldedPipelines::Timing& timing, FixedShareCosts& costs) {
  const auto moving_seconds = [](const Flow& flow) { return flow.bytes / flow.max_bytes_per_second; };
  Flow shared;
  costs.describe(timing.slowest, shared);
  const double worthwhile_seconds = 0.02 * timing.seconds;
  // Nothing is to be gained while a NIC is full of bytes.
  if (shared.nic_gap_seconds > 0 &&
      moving_seconds(shared) * timing.connection_messages > timing.seconds - worthwhile_seconds)
    return false;
  bool crosses_network = false;
  double gain = 0;
  Flow alone;
  for (const Message& message : timing.examples) {
    costs.describe(message, shared);
    costs.own.describe(message, alone);
    crosses_network = crosses_network || shared.nic_gap_seconds > 0;
    if (shared.nic_gap_seconds == 0)
      gain = std::max(gain, std::min(moving_seconds(shared) - moving_seconds(alone), shared.latency_seconds));
  }
  return crosses_network && gain * timing.connection_messages > worthwhile_seconds;
}

}  // namespace

FoldedCall NcclFolder::fold(const NcclCall& call, Detail detail, const OnProgress& on_progress) const {
  if (!call.moves_data) return {};
  if (is_nccl_exchange(planner_.collective)) {
    exchange_for(call.pxn, on_progress);
    return fold_exchange(call, detail >= Detail::links);
  }
  pipelines_for(call, on_progress);
  return fold_pipelines(call, detail);
}

/// A lane is the same however many others there are, and so its routes are found only once.
Lanes NcclFolder::lanes_of(NcclAlgorithm algorithm, const std::vector<CollectivePlan>& plans,
                           const OnProgress& on_progress) const {
  Lanes lanes;
  StepsProgress progress(on_progress, plans.front().lanes);
  for (int number = 0; number < plans.front().lanes; ++number) {
    Lane& lane = lanes_[static_cast<std::size_t>(algorithm)][number];
    std::call_once(lane.once, [&] {
      lane.by_group.clear();
      for (std::size_t group = 0; group < plans.size(); ++group)
        lane.by_group.emplace_back(communicator_, algorithm, plans[group], group, number);
    });
    for (const LaneConnections& connections : lane.by_group) lanes.push_back(&connections);
    progress.step();
  }
  return lanes;
}

NcclFolder::Pipelines& NcclFolder::pipelines_for(const NcclCall& call, const OnProgress& on_progress) const {
  const NcclAlgorithm algorithm = call.choice.algorithm;
  Pipelines& pipelines = pipelines_[static_cast<std::size_t>(algorithm)][call.chunking.lanes - 1];
  std::call_once(pipelines.once, [&] {
    const std::vector<CollectivePlan> plans = planner_.pipelines(algorithm, {}, call.chunking.lanes);
    pipelines.lanes = lanes_of(algorithm, plans, progress_between(on_progress, 0, 0.7));
    pipelines.folded.emplace(plans, pipelines.lanes,
                             pipelines.loads.emplace(communicator_, algorithm, pipelines.lanes));
    if (planner_.collective != Collective::broadcast && planner_.collective != Collective::reduce) return;
    Lanes distinct;
    for (int lane = 0; lane < std::min(call.chunking.lanes, communicator_.layout().distinct_routes()); ++lane)
      distinct.push_back(pipelines.lanes[lane * plans.size()]);
    pipelines.chains.emplace(communicator_, distinct, *pipelines.loads);
  });
  return pipelines;
}

/// Nothing if the phases are too many.
std::optional<PhasedCall> NcclFolder::phases_alone(Pipelines& pipelines, const FoldedPipelines::Timing& timing,
                                                   PipelineCostModel& costs) const {
  const FoldedPipelines& folded = *pipelines.folded;
  std::call_once(pipelines.once_on_distinct_links, [&] {
    pipelines.on_distinct_links = phases_on_distinct_links(communicator_, pipelines.lanes, folded);
  });
  PhasedCall call{.phases = pipelines.on_distinct_links.phases,
                  .count = std::llround(timing.connection_messages),
                  .lead = timing.lead,
                  .efficiencies = costs.efficiencies()};
  if (call.phases->empty()) return std::nullopt;
  if (call.lead > 0) {
    // Every message of a ring waits for another, but they soon repeat themselves. So fewer and longer ones will do.
    constexpr std::int64_t enough_messages = 256;
    constexpr std::int64_t max_flows = 1 << 16;
    const auto two_periods = static_cast<std::int64_t>(2 * folded.longest_period()) * call.lead;
    call.count = std::min({call.count, std::max(enough_messages, two_periods), max_flows / std::ssize(*call.phases)});
    if (call.count < std::min<std::int64_t>(two_periods, std::llround(timing.connection_messages))) return std::nullopt;
  }
  std::vector<Flow> by_kind(timing.examples.size());
  for (std::size_t kind = 0; kind < by_kind.size(); ++kind) {
    costs.describe(timing.examples[kind], by_kind[kind]);
    by_kind[kind].hops = {};
  }
  for (std::size_t phase = 0; phase < call.phases->size(); ++phase)
    call.messages.push_back(by_kind[folded.kind_of(phase)]);
  time_alone(call, pipelines.on_distinct_links.links);
  return call;
}

FoldedCall NcclFolder::fold_pipelines(const NcclCall& call, Detail detail) const {
  Pipelines& pipelines = pipelines_for(call);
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
  if (pipelines.chains) {
    fluid.stream_seconds = std::min(timing.slowest_seconds, timing.seconds);
    fluid.chains = pipelines.chains->timed(call.choice, chunking);
  }
  // A pipeline counts as full if its slowest part is busy for this share of the call.
  constexpr double full = 0.99;
  // Phases can gain nothing on a call that takes as long as if its links set no limit.
  constexpr double unhindered = 0.998;
  std::optional<PhasedCall> phased;
  if (detail > Detail::fixed_shares && fluid.chains.empty() &&
      (timing.lead > 0 ? gains_by_falling_out_of_step(timing, costs)
                       : timing.slowest_seconds < full * timing.seconds) &&
      pipelines.folded->time(call.plans, costs.own).seconds < unhindered * timing.seconds)
    phased = phases_alone(pipelines, timing, costs.own);
  // A long ring's phases run only its first messages.
  if (phased)
    fluid.stream_seconds =
        phased->seconds * std::round(timing.connection_messages) / static_cast<double>(phased->count);
  if (detail < Detail::links) return folded;
  const double seconds = fluid.stream_seconds;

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

  // One flow will do for a call that keeps a link full of bytes. It would mistake pauses between messages for bytes.
  costs.describe(timing.slowest, flow);
  const bool fills_link =
      link_seconds >= full * timing.seconds && flow.interval_seconds <= flow.bytes / flow.max_bytes_per_second;
  if (detail < Detail::phases || fills_link || timing.messages > max_phased_connections * timing.connection_messages)
    return folded;
  if (!phased) phased = phases_alone(pipelines, timing, costs.own);
  if (!phased) return folded;
  phased->stretch(seconds / phased->seconds);
  std::call_once(pipelines.once_on_all_links, [&] {
    pipelines.on_all_links = phases_on_all_links(communicator_, pipelines.lanes, *pipelines.folded);
  });
  phased->phases = pipelines.on_all_links;
  fluid.phased = std::make_shared<const PhasedCall>(std::move(*phased));
  return folded;
}

}  // namespace ringside
