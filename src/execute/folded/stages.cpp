// A broadcast by a scatter and rings has no two members that behave alike, since each lies at its own distance from
// the root. Yet the scatter has few messages, and the rings by themselves have few classes of members. So the two are
// run one after the other, each on its own graph, and a class enters a stage when the last of its members is ready. A
// reduce by rings and a gather is the same backwards.

#include "execute/folded/stages.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

struct StepNumbers {
  std::int64_t first_ring = INT64_MAX;
  std::int64_t end_of_rings = 0;
  std::int64_t end = 0;

  bool operator==(const StepNumbers&) const = default;
};

/// In a ring, a member repeats a step in which it sends one message and receives one.
StepNumbers step_numbers_of(const CollectivePlan& plan, int member) {
  StepNumbers numbers;
  for (Turn turn{.member = member}; turn.lane < plan.lanes; ++turn.lane, turn.number = 0) {
    for (Step step; plan.schedule(plan.call, turn, step); turn.number += step.repeat, step.clear()) {
      if (step.repeat == 1 || step.transfers.size() != 2) continue;
      numbers.first_ring = std::min(numbers.first_ring, turn.number);
      numbers.end_of_rings = std::max(numbers.end_of_rings, turn.number + step.repeat);
    }
    numbers.end = std::max(numbers.end, turn.number);
  }
  return numbers;
}

/// The plans must outlive the result.
std::vector<CollectivePlan> plans_of_stage(const std::vector<CollectivePlan>& plans, const GraphStage& stage) {
  std::vector<CollectivePlan> parts = plans;
  for (std::size_t at = 0; at < plans.size(); ++at) {
    parts[at].schedule = [first = stage.first, end = stage.end, &whole = plans[at].schedule](const Call& call,
                                                                                             Turn turn, Step& step) {
      turn.number += first;
      if (turn.number >= end || !whole(call, turn, step)) return false;
      step.repeat = std::min(step.repeat, end - turn.number);
      return true;
    };
  }
  return parts;
}

}  // namespace

std::vector<GraphStage> read_stages(const Machine& machine, const std::vector<CollectivePlan>& plans) {
  constexpr double few_messages = 5e5;
  const CollectivePlan& plan = plans.front();
  const StepNumbers numbers = step_numbers_of(plan, 0);
  const bool is_all_rings = numbers.first_ring == 0 && numbers.end_of_rings == numbers.end;
  if (!machine.healthy() || numbers.end_of_rings == 0 || is_all_rings ||
      numbers != step_numbers_of(plan, plan.call.members - 1))
    return {};
  std::vector<GraphStage> stages;
  double messages = 0;
  for (const std::int64_t end : {numbers.first_ring, numbers.end_of_rings, numbers.end}) {
    GraphStage stage{stages.empty() ? 0 : stages.back().end, end};
    if (stage.first == stage.end) continue;
    std::optional<MessageGraph> graph = read_message_graph(machine, plans_of_stage(plans, stage));
    if (!graph) return {};
    stage.graph = fold_alike(machine, std::move(*graph));
    messages += followed_messages(stage.graph);
    if (messages > few_messages) return {};
    stages.push_back(std::move(stage));
  }
  return stages;
}

Outcome run_stages(const Machine& machine, const std::vector<GraphStage>& stages,
                   const std::vector<CollectivePlan>& plans) {
  const double call_seconds = machine.messaging.call_overhead_seconds;
  Outcome all{.links = std::vector<LinkUse>(machine.links.size()), .overhead_seconds = call_seconds};
  std::vector<double> clocks;  // of each member on each lane
  for (const CollectivePlan& plan : plans)
    clocks.insert(clocks.end(), plan.endpoints.size() * plan.lanes, call_seconds);
  for (const GraphStage& stage : stages) {
    const std::vector<std::uint32_t>& classes = stage.graph.member_classes;
    std::vector<double> of_classes(stage.graph.members.size());
    const auto of_class = [&](std::size_t member) -> double& {
      return of_classes[classes.empty() ? member : classes[member]];
    };
    for (std::size_t at = 0; at < clocks.size(); ++at) of_class(at) = std::max(of_class(at), clocks[at]);
    const Outcome part = run_message_graph(machine, stage.graph, plans_of_stage(plans, stage), {.clocks = &of_classes});
    for (std::size_t at = 0; at < clocks.size(); ++at) clocks[at] = of_class(at);
    all.seconds = part.seconds;
    all.messages += part.messages;
    all.steps += part.steps;
    all.overhead_seconds += part.overhead_seconds;
    all.add_seconds += part.add_seconds;
    for (LinkId link = 0; link < all.links.size(); ++link) all.links[link].bytes += part.links[link].bytes;
  }
  return all;
}

}  // namespace ringside
