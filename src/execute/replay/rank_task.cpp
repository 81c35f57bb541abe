// A rank reads its trace one action at a time. It has no stack of its own, so an action that blocks records in `stage_`
// where to go on, and resume() continues there. This file has computing, sends, receives and waits;
// rank_collectives.cpp and rank_polling.cpp have the rest.

#include "execute/replay/rank_task.h"

namespace ringside {
namespace {

std::size_t operation_of_action(const Action& action) {
  return action.verb == Verb::collective ? verb_count + static_cast<std::size_t>(action.collective)
                                         : operation_of(action.verb);
}

constexpr bool leaves_request(Verb verb) {
  return verb == Verb::isend || verb == Verb::irecv || verb == Verb::issend || verb == Verb::ibsend ||
         verb == Verb::probe_irecv;
}

}  // namespace

std::string_view operation_name(std::size_t operation) {
  constexpr auto verbs = std::to_array<std::string_view>(
      {"init",  "compute", "sleep", "send",           "isend",   "ssend",           "issend",
       "bsend", "ibsend",  "recv",  "probe and recv", "irecv",   "probe and irecv", "probe",
       "wait",  "test",    "wait",  "test",           "waitall", "wait_collective", "sendrecv"});
  static_assert(verbs.size() == verb_count);
  return operation < verb_count ? verbs.at(operation) : name_of(static_cast<Collective>(operation - verb_count));
}

RankTask::RankTask(ReplayState& state, World& world, int rank)
    : state_(state),
      simulation_(state.simulation),
      world_(world),
      rank_(rank),
      reader_(world.application.trace.ranks[rank]) {
  endpoint = world.hosts[rank];
  costs = world.send_costs.get();
}

void RankTask::resume() {
  const std::size_t bytes_before = reader_.bytes_read();
  while (!blocked() && !ended()) {
    switch (std::exchange(stage_, Stage::next_action)) {
      case Stage::start_delay:
        operation_ = operation_of(Verb::compute);
        simulation_.compute(*this, world_.application.delay_flops);
        break;
      case Stage::next_action:
        if (reader_.next(action_)) {
          ++actions_;
          begin_action();
        } else {
          end_trace();
        }
        break;
      case Stage::post_send:
        post_send();
        break;
      case Stage::check_test:
        check_test();
        break;
      case Stage::check_poll:
        check_poll();
        break;
      case Stage::await_send:
        await_send();
        break;
      case Stage::end_collective:
        end_collective();
        break;
      case Stage::collective:
        continue_collective();
        break;
      case Stage::last_barrier:
        action_ = {.verb = Verb::collective, .line = line, .collective = Collective::barrier};
        begin_action();
        break;
      case Stage::ended:
        break;
    }
  }
  state_.trace_bytes_done += reader_.bytes_read() - bytes_before;
}

void RankTask::begin_operation(std::size_t operation) {
  if (simulation_.now() > operation_start_) end_span();
  operation_ = operation;
  operation_line_ = line;
}

void RankTask::end_span() {
  const double began = std::exchange(operation_start_, simulation_.now());
  const double seconds = simulation_.now() - began;
  state_.operations[operation_].seconds += seconds;
  if (operation_ == operation_of(Verb::compute) || operation_ == operation_of(Verb::sleep)) compute_seconds += seconds;
  if (state_.options.on_span) {
    state_.options.on_span(
        {world_.number, rank_, operation_name(operation_), operation_line_, began, simulation_.now()});
  }
}

[[gnu::always_inline]] inline void RankTask::begin_action() {
  line = action_.line;
  begin_operation(operation_of_action(action_));
  ++state_.operations[operation_].calls;
  switch (action_.verb) {
    case Verb::init:
      ++state_.irregular_actions;
      init_seconds = simulation_.now();
      return;
    case Verb::compute:
      return simulation_.machine().messaging.skips_computing ? void() : compute(action_.amount);
    case Verb::sleep:
      return simulation_.sleep(*this, action_.amount);
    case Verb::sendrecv:
      if (action_.source == rank_ && action_.destination == rank_) return;
      [[fallthrough]];
    case Verb::send:
    case Verb::isend:
    case Verb::ssend:
    case Verb::issend:
    case Verb::bsend:
    case Verb::ibsend:
      stage_ = Stage::post_send;
      if (action_.destination == no_peer) return;
      return simulation_.pay_send_overhead(*this, message_bytes(), action_.verb == Verb::send);
    case Verb::recv:
    case Verb::irecv:
      return post_receive();
    case Verb::probe_recv:
    case Verb::probe_irecv:
      return action_.source == no_peer ? post_receive() : begin_polling();
    case Verb::probe:
      return action_.source == no_peer ? void() : await_send();
    case Verb::wait:
      return await(pending_.take_oldest(envelope(action_.source, action_.destination), action_.skip));
    case Verb::wait_latest:
      return await(pending_.take_newest());
    case Verb::test:
      return begin_test(pending_.take_oldest(envelope(action_.source, action_.destination)));
    case Verb::test_latest:
      return begin_test(pending_.take_newest());
    case Verb::waitall:
      return await_all();
    case Verb::wait_collective:
      return await_collective(action_.skip);
    case Verb::collective:
      return begin_collective();
  }
}

void RankTask::compute(double flops) {
  const Machine& machine = simulation_.machine();
  // Recorded time stays as it was measured, except where SimGrid would read the trace otherwise.
  if (world_.application.trace.cpu_time && !machine.from_simgrid)
    flops *= machine.hosts[endpoint].flops_per_second / 1e9;
  simulation_.compute(*this, flops);
}

/// Called to wait for each collective that is left, once for the other requests, and again when that is over.
void RankTask::end_trace() {
  begin_operation(operation_of(Verb::waitall));
  if (!pending_collectives_.empty()) return await_collective(0);
  if (std::exchange(past_last_line_, true)) {
    end_seconds = simulation_.now();
    stage_ = Stage::ended;
    return;
  }
  await_all();
  if (simulation_.machine().messaging.barrier_at_end) stage_ = Stage::last_barrier;
}

[[gnu::always_inline]] inline void RankTask::post_send() {
  Request request;
  if (action_.destination != no_peer) {
    request = simulation_.send(*this, envelope(rank_, action_.destination),
                               {endpoint, world_.hosts[action_.destination], 0, message_bytes()},
                               action_.verb == Verb::ssend || action_.verb == Verb::issend);
    if (action_.verb == Verb::bsend || action_.verb == Verb::ibsend) simulation_.abandon(std::exchange(request, {}));
    if (!world_.probing.empty()) wake_prober(action_.destination);
  }
  if (leaves_request(action_.verb)) {
    pending_.add({envelope(rank_, action_.destination), request});
    return;
  }
  simulation_.await(*this, request);
  if (action_.verb == Verb::sendrecv) post_receive();
}

void RankTask::post_receive() {
  if (action_.source == any_source || action_.tag == any_tag) ++state_.irregular_actions;
  const Request request = action_.source == no_peer
                              ? Request{}
                              : simulation_.receive(*this, envelope(action_.source, rank_), false, action_.amount);
  if (leaves_request(action_.verb)) {
    pending_.add({envelope(action_.source, rank_), request});
  } else {
    simulation_.await(*this, request);
  }
}

void RankTask::await(const std::optional<PendingRequests::Entry>& entry) {
  if (entry) simulation_.await(*this, entry->request);
}

void RankTask::await_all() {
  pending_.take_all([&](const PendingRequests::Entry& entry) { simulation_.await(*this, entry.request); });
}

}  // namespace ringside
