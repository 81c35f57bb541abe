#include "simulate/schedule_runner.h"

namespace ringside {

void ScheduleRunner::begin(const Part& part) {
  part_ = part;
  next_number_ = repeats_left_ = busy_steps_ = 0;
  call_paid_ = false;
}

/// False if a send's overhead interrupted the posting.
bool ScheduleRunner::post_step(Simulation& simulation, Task& task) {
  while (posted_.size() < step_.transfers.size()) {
    const Transfer& transfer = step_.transfers[posted_.size()];
    if (transfer.direction == Direction::receive) {
      posted_.push_back(
          simulation.receive(task, {part_.context, transfer.peer, part_.member, part_.lane}, transfer.add));
      continue;
    }
    if (!std::exchange(send_paid_, true)) {
      if (posted_.empty()) simulation.sleep(task, task.next_send_time - simulation.now());
      simulation.pay_send_overhead(task, transfer.bytes, transfer.direction == Direction::blocking_send);
      if (task.blocked()) return false;
    }
    send_paid_ = false;
    const Message message{task.endpoint, part_.endpoints[transfer.peer], static_cast<std::uint32_t>(part_.lane),
                          transfer.bytes};
    posted_.push_back(simulation.send(task, {part_.context, part_.member, transfer.peer, part_.lane}, message,
                                      transfer.direction == Direction::awaited_send));
  }
  return true;
}

bool ScheduleRunner::advance(Simulation& simulation, Task& task) {
  if (!std::exchange(call_paid_, true)) {
    simulation.pay_overhead(task, simulation.machine().messaging.call_overhead_seconds);
  }
  while (!task.blocked()) {
    if (repeats_left_ == 0) {
      step_.clear();
      if (!(*part_.schedule)(part_.call, {part_.member, part_.lane, next_number_}, step_)) return true;
      next_number_ += step_.repeat;
      if (step_.transfers.empty()) continue;
      repeats_left_ = step_.repeat;
    }
    if (!post_step(simulation, task)) break;
    while (awaited_ < posted_.size()) {
      if (step_.in_order && task.blocked()) return false;
      simulation.await(task, posted_[awaited_++]);
    }
    awaited_ = 0;
    posted_.clear();
    --repeats_left_;
    ++busy_steps_;
  }
  return false;
}

}  // namespace ringside
