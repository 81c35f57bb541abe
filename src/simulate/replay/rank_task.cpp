#include "simulate/replay/rank_task.h"

#include <algorithm>

namespace ringside {
namespace {

constexpr std::size_t operation_of(Verb verb) { return static_cast<std::size_t>(verb); }

std::size_t operation_of(const Action& action) {
  return action.verb == Verb::collective ? verb_count + static_cast<std::size_t>(action.collective)
                                         : operation_of(action.verb);
}

}  // namespace

std::string_view operation_name(std::size_t operation) {
  constexpr std::array<std::string_view, verb_count> verbs = {"init", "compute",        "sleep",   "send",    "isend",
                                                              "recv", "probe and recv", "irecv",   "wait",    "test",
                                                              "wait", "test",           "waitall", "sendrecv"};
  return operation < verb_count ? verbs.at(operation) : name_of(static_cast<Collective>(operation - verb_count));
}

RankTask::RankTask(ReplayState& state, World& world, int rank)
    : state_(state),
      simulation_(state.simulation),
      world_(world),
      rank_(rank),
      reader_(world.application.trace.ranks[rank]) {
  endpoint = world.hosts[rank];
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
        reader_.next(action_) ? begin_action() : end_trace();
        break;
      case Stage::post_send:
        post_send();
        break;
      case Stage::check_test:
        check_test();
        break;
      case Stage::check_probe:
        check_probe();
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
  const double seconds = simulation_.now() - std::exchange(operation_start_, simulation_.now());
  state_.operations[operation_].seconds += seconds;
  if (operation_ == operation_of(Verb::compute) || operation_ == operation_of(Verb::sleep)) compute_seconds += seconds;
  operation_ = operation;
}

void RankTask::begin_action() {
  line = action_.line;
  begin_operation(operation_of(action_));
  ++state_.operations[operation_].calls;
  switch (action_.verb) {
    case Verb::init:
      init_seconds = simulation_.now();
      return;
    case Verb::compute:
      return simulation_.compute(*this, action_.amount);
    case Verb::sleep:
      return simulation_.sleep(*this, action_.amount);
    case Verb::sendrecv:
      if (action_.source == rank_ && action_.destination == rank_) return;
      [[fallthrough]];
    case Verb::send:
    case Verb::isend:
      stage_ = Stage::post_send;
      if (action_.destination != no_peer)
        simulation_.pay_send_overhead(*this, message_bytes(), action_.verb == Verb::send);
      return;
    case Verb::recv:
    case Verb::irecv:
      return post_receive();
    case Verb::probe_recv:
      return action_.source == no_peer ? void() : begin_probe();
    case Verb::wait:
      return await(pending_.take_oldest(envelope(action_.source, action_.destination)));
    case Verb::wait_latest:
      return await(pending_.take_newest());
    case Verb::test:
      return begin_test(pending_.take_oldest(envelope(action_.source, action_.destination)));
    case Verb::test_latest:
      return begin_test(pending_.take_newest());
    case Verb::waitall:
      return await_all();
    case Verb::collective:
      return begin_collective();
  }
}

/// Called once to wait for the requests that are left, and again when that is over.
void RankTask::end_trace() {
  begin_operation(operation_of(Verb::waitall));
  if (std::exchange(past_last_line_, true)) {
    end_seconds = simulation_.now();
    stage_ = Stage::ended;
    return;
  }
  await_all();
  if (simulation_.machine().messaging.barrier_at_end) stage_ = Stage::last_barrier;
}

void RankTask::post_send() {
  const Envelope outgoing = envelope(rank_, action_.destination);
  Request request;
  if (action_.destination != no_peer) {
    request = simulation_.send(*this, outgoing, {endpoint, world_.hosts[action_.destination], 0, message_bytes()});
  }
  if (action_.verb == Verb::isend) {
    pending_.add({outgoing, request});
    return;
  }
  simulation_.await(*this, request);
  if (action_.verb == Verb::sendrecv) post_receive();
}

void RankTask::post_receive() {
  const Envelope incoming = envelope(action_.source, rank_);
  const Request request = action_.source == no_peer ? Request{} : simulation_.receive(*this, incoming);
  if (action_.verb == Verb::irecv) {
    pending_.add({incoming, request});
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

void RankTask::begin_test(const std::optional<PendingRequests::Entry>& entry) {
  if (!entry || entry->tested_complete) return;
  tested_ = *entry;
  stage_ = Stage::check_test;
  simulation_.sleep(*this, state_.test_delay * simulation_.machine().messaging.test_seconds);
}

void RankTask::check_test() {
  tested_.tested_complete = simulation_.is_complete(tested_.request);
  state_.test_delay = tested_.tested_complete ? 1 : state_.test_delay + 1;
  if (tested_.tested_complete) simulation_.await(*this, std::exchange(tested_.request, {}));
  pending_.add(tested_);
}

void RankTask::begin_probe() {
  const double seconds = state_.probe_delay * simulation_.machine().messaging.probe_seconds;
  // Where polling costs nothing, probing and then receiving is the same as receiving.
  if (seconds <= 0) return post_receive();
  stage_ = Stage::check_probe;
  state_.probes.insert(envelope(action_.source, rank_));
  simulation_.compute(*this, seconds * simulation_.machine().hosts[endpoint].flops_per_second);
}

void RankTask::check_probe() {
  const bool found = simulation_.has_send(envelope(action_.source, rank_));
  state_.probe_delay = found ? 1 : state_.probe_delay + 1;
  state_.probes.erase(envelope(action_.source, rank_));
  // Polls would go on for ever in a deadlock. An ordinary receive blocks instead, and is diagnosed as usual.
  found || polling_is_hopeless() ? post_receive() : begin_probe();
}

/// Whether nothing is going on but the polls of other ranks, all of which will fail.
bool RankTask::polling_is_hopeless() {
  return simulation_.activities() == state_.probes.size() &&
         std::none_of(state_.probes.begin(), state_.probes.end(),
                      [&](const Envelope& probe) { return simulation_.has_send(probe); });
}

void RankTask::begin_collective() {
  world_.collectives.note(rank_, action_);
  const auto kind = static_cast<std::uint32_t>(action_.collective);
  runner_.begin({.schedule = &state_.schedules.at(kind),
                 .call = {action_.collective, static_cast<int>(world_.hosts.size()), action_.root, action_.count,
                          action_.element_bytes, action_.counts},
                 .endpoints = world_.hosts,
                 .context = world_.first_context + 1 + kind,
                 .member = rank_});
  continue_collective();
}

void RankTask::continue_collective() {
  if (!runner_.advance(simulation_, *this)) {
    stage_ = Stage::collective;
  } else if (action_.amount > 0) {
    begin_operation(operation_of(Verb::compute));
    simulation_.compute(*this, action_.amount);
  }
}

}  // namespace ringside
