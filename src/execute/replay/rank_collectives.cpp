#include "execute/replay/rank_task.h"

namespace ringside {

void RankTask::begin_collective() {
  Communicator& group = world_.communicators[action_.communicator];
  communicator = &group;
  const int member = action_.communicator == 0 ? rank_ : action_.member;
  const CollectiveLog::Turn turn = group.calls.note(member, action_, state_.calls_begun);
  ScheduleRunner::Part part{.call = {action_.collective, static_cast<int>(group.hosts.size()), action_.root,
                                     action_.count, action_.element_bytes, action_.counts},
                            .context = group.first_context + 1 + static_cast<std::uint32_t>(action_.collective),
                            .member = member};
  const ChosenSchedule plan = state_.choice.plan(group, part.call, turn);
  part.schedule = plan.schedule;
  part.endpoints = plan.endpoints;
  if (!action_.in_background && plan.lanes == 1 && plan.endpoints.size() == group.hosts.size()) {
    runner_.begin(part);
    return continue_collective();
  }
  // Such calls may overlap, so each has a context of its own.
  part.context = first_background_context + turn.call % (first_background_context - 1);
  if (turn.is_first) state_.background.start_switches(*this, part, plan.lanes);
  const std::uint32_t run = state_.background.start(*this, part, plan.lanes);
  if (action_.in_background) return pending_collectives_.push_back({run, action_.amount});
  state_.background.await(*this, run);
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
  state_.background.await(*this, pending->run);
  action_.amount = pending->flops;
  stage_ = Stage::end_collective;
  pending_collectives_.erase(pending);
}

}  // namespace ringside
