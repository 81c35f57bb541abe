#include "execute/replay/rank_task.h"

namespace ringside {

void RankTask::begin_collective() {
  group = action_.communicator;
  TraceGroup& members = world_.groups[group];
  const int member = group == 0 ? rank_ : action_.member;
  const CollectiveLog::Turn turn = members.calls.note(member, action_, state_.calls_begun);
  if (turn.first_bytes) ++state_.irregular_actions;
  Call call{action_.collective,    static_cast<int>(members.communicator.hosts().size()),
            action_.root,          action_.count,
            action_.element_bytes, action_.counts};
  const std::shared_ptr<const CollectivePlan>& plan = members.communicator.plan(call, turn.first_bytes);
  // The usual call of an MPI program is one sequence of steps, which the rank's own task can take.
  if (!action_.in_background && !plan->fluid && plan->costs.get() == costs && plan->lanes == 1 &&
      std::ssize(plan->endpoints) == call.members) {
    const std::uint32_t context = members.first_context + 1 + static_cast<std::uint32_t>(action_.collective);
    runner_.begin({&plan->schedule, call, plan->endpoints, context, member});
    return continue_collective();
  }
  ++state_.irregular_actions;
  CollectiveRunner::Part& part =
      state_.collectives.start(*this, {&members.communicator, member, turn.call, call, plan});
  if (action_.in_background) return pending_collectives_.push_back({&part, group, action_.amount});
  state_.collectives.await(*this, part);
  stage_ = Stage::end_collective;
}

void RankTask::continue_collective() {
  if (runner_.advance(simulation_, *this)) return end_collective();
  stage_ = Stage::collective;
}

void RankTask::end_collective() {
  if (action_.amount <= 0) return;
  begin_operation(operation_of(Verb::compute));
  compute(action_.amount);
}

void RankTask::await_collective(std::size_t skip) {
  if (skip >= pending_collectives_.size()) return;
  const auto pending = std::next(pending_collectives_.begin(), static_cast<std::ptrdiff_t>(skip));
  group = pending->group;
  state_.collectives.await(*this, *pending->part);
  action_.amount = pending->flops;
  stage_ = Stage::end_collective;
  pending_collectives_.erase(pending);
}

}  // namespace ringside
