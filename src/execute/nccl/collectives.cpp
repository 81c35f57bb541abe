#include "execute/nccl/collectives.h"

#include <algorithm>

namespace ringside {
namespace {

std::vector<CollectivePlan> plans_with(std::vector<CollectivePlan> plans, const std::vector<Pipeline>& pipelines,
                                       const Slicing& slicing, int lanes) {
  for (std::size_t group = 0; group < plans.size(); ++group) {
    plans[group].schedule = pipelines[group].schedule(slicing);
    plans[group].lanes = lanes;
  }
  return plans;
}

}  // namespace

void NcclCollectives::lay_out(NcclAlgorithm algorithm, Laid& laid) const {
  const EndpointId first_switch = communicator_.machine.shape.levels.front().first_reducer;
  for (std::size_t group = 0; group < communicator_.groups.size(); ++group) {
    const NcclLayout& layout = communicator_.layouts[group];
    const std::vector<EndpointId>& hosts = communicator_.groups[group];
    const Pipeline& pipeline = laid.pipelines.emplace_back(
        algorithm == NcclAlgorithm::ring ? nccl_ring(layout, collective_)
        : algorithm == NcclAlgorithm::tree
            ? nccl_tree(layout)
            : nccl_nvls(layout, algorithm == NcclAlgorithm::nvls && layout.node_count() > 1));
    CollectivePlan& plan =
        laid.plans.emplace_back(CollectivePlan{.call = {.collective = collective_, .members = layout.members}});
    for (const int place : pipeline.places) {
      if (place == layout.members + layout.node_count()) {
        plan.endpoints.push_back(communicator_.network_switch);
        continue;
      }
      const bool is_gpu = place < layout.members;
      const EndpointId host = hosts[is_gpu ? place : layout.nodes[place - layout.members].members.front()];
      plan.endpoints.push_back(is_gpu ? host : first_switch + host / communicator_.gpus_per_domain);
    }
  }
}

NcclTiming NcclCollectives::time(NcclChoice choice, const NcclCut& cut, bool exact) const {
  Laid& laid = by_algorithm_[static_cast<std::size_t>(choice.algorithm)];
  std::call_once(laid.once, [&] { lay_out(choice.algorithm, laid); });
  Folded& folded = laid.by_lanes[cut.lanes - 1];
  std::call_once(folded.once, [&] {
    const std::vector<CollectivePlan> plans = plans_with(laid.plans, laid.pipelines, {}, cut.lanes);
    const std::vector<LaneConnections> lanes = connections_of(plans);
    const LinkShares& shares = folded.shares.emplace(communicator_, plans, lanes);
    Route route;
    folded.pipelines.emplace(plans, lanes, [&](const Message& message) { return shares.likeness_of(message, route); });
  });

  const std::vector<CollectivePlan> plans = plans_with(laid.plans, laid.pipelines, cut.slicing, cut.lanes);
  PipelineCostModel costs(communicator_, folded.shares.value(), {choice, cut});
  FoldedPipelines::Timing timing = folded.pipelines.value().time(plans, costs);
  if (exact) {
    check_exact_is_feasible(timing.messages);
    timing.seconds = simulate_exact(without_mpi(communicator_.machine), plans, {.cost_model = &costs}).seconds;
  }

  const NcclLibrary& library = communicator_.library;
  const ProtocolCosts& protocol = library.costs(choice.protocol);
  const bool in_switch = choice.algorithm == NcclAlgorithm::nvls || choice.algorithm == NcclAlgorithm::nvls_tree;
  const double seconds =
      timing.seconds + (in_switch ? library.nvls_overhead_seconds
                                  : protocol.overhead_seconds + protocol.ramp_seconds * cut.threads_in_use);
  return {seconds, timing.slowest_seconds > seconds / 2 ? costs.limit_on(timing.slowest)
                                                        : Bottleneck{Bottleneck::Kind::latency, "latency"}};
}

}  // namespace ringside
