#include "execute/schedule_runner.h"

#include <bit>

#include "core/append.h"

namespace ringside {

void ScheduleRunner::begin(const Part& part) {
  part_ = part;
  next_number_ = busy_steps_ = 0;
  call_paid_ = false;
}

inline Envelope ScheduleRunner::envelope_of(const Transfer& transfer) const {
  const bool incoming = transfer.direction == Direction::receive;
  return {part_.context, incoming ? transfer.peer : part_.member, incoming ? part_.member : transfer.peer, part_.lane};
}

/// False if a send's overhead interrupted the posting.
inline bool ScheduleRunner::post_step(Simulation& simulation, Task& task, Posting& posting) const {
  constexpr std::size_t look_ahead = 8;
  const std::vector<Transfer>& transfers = posting.step.transfers;
  for (std::size_t at = posting.requests.size(); at < transfers.size(); ++at) {
    if (at + look_ahead < transfers.size()) simulation.prefetch(envelope_of(transfers[at + look_ahead]));
    const Transfer& transfer = transfers[at];
    if (transfer.direction == Direction::receive) {
      append(posting.requests, simulation.receive(task, envelope_of(transfer), transfer.add));
      continue;
    }
    if (!std::exchange(posting.send_paid, true)) {
      if (at == 0) simulation.sleep(task, task.next_send_time - simulation.now());
      simulation.pay_send_overhead(task, transfer.bytes, transfer.direction == Direction::blocking_send);
      if (task.blocked()) return false;
    }
    posting.send_paid = false;
    const Message message{task.endpoint, part_.endpoints[transfer.peer], static_cast<std::uint32_t>(part_.lane),
                          transfer.bytes};
    append(posting.requests,
           simulation.send(task, envelope_of(transfer), message, transfer.direction == Direction::awaited_send));
  }
  return true;
}

inline bool ScheduleRunner::run_steps(Simulation& simulation, Task& task, Posting& posting) {
  Step& step = posting.step;
  while (!task.blocked()) {
    if (posting.repeats_left == 0) {
      step.clear();
      if (!(*part_.schedule)(part_.call, {part_.member, part_.lane, next_number_}, step)) return true;
      next_number_ += step.repeat;
      if (step.transfers.empty()) continue;
      posting.repeats_left = step.repeat;
      posting.requests.clear();
      posting.awaited = 0;
      posting.send_paid = false;
    }
    if (!post_step(simulation, task, posting)) break;
    while (posting.awaited < posting.requests.size()) {
      if (step.in_order && task.blocked()) return false;
      simulation.await(task, posting.requests[posting.awaited++]);
    }
    posting.awaited = 0;
    posting.requests.clear();
    --posting.repeats_left;
    ++busy_steps_;
  }
  return false;
}

bool ScheduleRunner::advance(Simulation& simulation, Task& task) {
  if (!std::exchange(call_paid_, true)) {
    simulation.pay_overhead(task, task.costs->messaging.call_overhead_seconds);
  }
  if (own_posting_) return run_steps(simulation, task, *own_posting_);
  thread_local Posting shared;
  shared.repeats_left = 0;
  const bool ended = run_steps(simulation, task, shared);
  if (shared.repeats_left > 0) own_posting_ = std::make_unique<Posting>(std::exchange(shared, {}));
  return ended;
}

void ScheduleRunner::describe(const Simulation& simulation, StateWords& words) const {
  add_words(words, std::bit_cast<std::uintptr_t>(part_.schedule), part_.call.count, next_number_);
  if (!own_posting_ || own_posting_->repeats_left == 0) return;
  const Posting& posting = *own_posting_;
  add_words(words, posting.repeats_left, posting.send_paid, posting.awaited, posting.requests.size());
  for (const Request request : std::span(posting.requests).subspan(posting.awaited))
    simulation.describe(request, words);
}

}  // namespace ringside
