// A short call doesn't load all its links at once. It climbs a tree and comes down again, and a connection that has a
// link to itself for the moment runs at its full rate. So the call runs as phases: each is one flow in the engine, over
// the links of all its connections, and waits for the phases that feed it.
//
// A phase sends its messages in a few pieces, however many there are. Only the first message of a piece waits for its
// inputs; the rest follow it as one flow. The call's last message is a piece by itself, so that the pipeline both fills
// and drains at the pace of single messages.

#include "execute/phases.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ringside {
namespace {

/// So many messages of one connection as a single flow.
Flow back_to_back(Flow message, double count) {
  const double sending_seconds = message.latency_seconds + message.bytes / message.max_bytes_per_second;
  message.max_bytes_per_second = message.bytes / std::max(message.interval_seconds, sending_seconds);
  message.latency_seconds = 0;
  message.bytes *= count;
  return message;
}

double charged_share(const PhasedCall& call, const Phase::Load& load) {
  return load.share / call.efficiencies[static_cast<std::size_t>(load.kind)];
}

}  // namespace

int PhasedCall::pieces() const {
  // A piece of several messages takes two flows, so that fewer pieces would gain nothing up to twice their number.
  constexpr std::int64_t most = 8;
  return static_cast<int>(lead > 0 || count < 2 * most ? count : most);
}

void PhasedCall::stretch(double factor) {
  for (Flow& one : messages) {
    for (double* value :
         {&one.bytes, &one.latency_seconds, &one.delivery_seconds, &one.interval_seconds, &one.nic_gap_seconds})
      *value *= factor;
  }
  for (Piece& piece : alone) {
    for (double* value : {&piece.start, &piece.first_sent, &piece.all_sent, &piece.free}) *value *= factor;
  }
  seconds *= factor;
}

void time_alone(PhasedCall& call, std::vector<Link> links) {
  struct Caller final : Task {
    void resume() override {}
  };
  const Machine machine{.links = std::move(links)};
  Simulation simulation(machine, exact_tolerance);
  PhaseRunner runner(simulation);
  Caller caller;
  const std::vector<PhasedCall::Piece>& times = runner.start(caller, call, 0);
  simulation.run();
  call.alone = times;
  call.seconds = simulation.now();
}

const std::vector<PhasedCall::Piece>& PhaseRunner::start(Task& caller, const PhasedCall& call, double start_time) {
  if (idle_runs_.empty()) idle_runs_.push_back(&runs_.emplace_back());
  Run& run = *idle_runs_.back();
  idle_runs_.pop_back();
  run.call = &call;
  run.caller = &caller;
  run.start_time = start_time;
  run.pieces = call.pieces();
  run.running = call.messages.size();
  run.times.assign(run.running * run.pieces, {});
  run.tasks.clear();
  Simulation::hold(caller);
  for (std::uint32_t phase = 0; phase < run.running; ++phase) {
    PhaseTask& task = *run.tasks.emplace_back(&tasks_.take(simulation_, *this));
    task.run = &run;
    task.phase = phase;
    task.stage = PhaseTask::Stage::await_inputs;
    task.delivered = task.ended = 0;
    if (start_time < simulation_.now()) task.skip_to_now();
  }
  return run.times;
}

double PhaseRunner::PhaseTask::messages_after_first() const {
  if (ended == run->pieces - 1) return 0;
  const auto first_of = [&](double number) {
    return std::floor(number * static_cast<double>(run->call->count - 1) / (run->pieces - 1));
  };
  return first_of(ended + 1) - first_of(ended) - 1;
}

void PhaseRunner::PhaseTask::resume() {
  Simulation& simulation = runner.simulation_;
  while (!blocked()) {
    switch (stage) {
      case Stage::await_inputs:
        if (ended == run->pieces) {
          stage = Stage::end;
          simulation.sleep(*this, piece(ended - 1).first_sent + message().delivery_seconds - simulation.now());
        } else if (await_inputs()) {
          stage = Stage::send_first;
        }
        break;
      case Stage::send_first:
        stage = Stage::send_rest;
        begin_piece();
        send(message());
        break;
      case Stage::send_rest:
        stage = Stage::end_piece;
        piece(delivered++).first_sent = simulation.now();
        wake_waiting();
        if (const double rest = messages_after_first(); rest > 0) send(back_to_back(message(), rest));
        break;
      case Stage::end_piece:
        stage = Stage::await_inputs;
        piece(ended++).all_sent = simulation.now();
        wake_waiting();
        break;
      case Stage::end:
        if (--run->running > 0) return;
        for (PhaseTask* task : run->tasks) runner.tasks_.give_back(*task);
        runner.idle_runs_.push_back(run);
        return simulation.wake(*run->caller);
    }
  }
}

/// False if it must ask again once it is woken.
bool PhaseRunner::PhaseTask::await_inputs() {
  const Phase& own = (*run->call->phases)[phase];
  const auto wait_for = [&](PhaseTask& other) {
    other.waiting.push_back(this);
    Simulation::hold(*this);
    return false;
  };
  double ready = run->start_time;
  if (const int needed = ended - run->call->lead; needed >= 0) {
    for (const std::uint32_t number : own.inputs) {
      PhaseTask& input = *run->tasks[number];
      if (input.delivered <= needed) return wait_for(input);
      ready = std::max(ready, input.piece(needed).first_sent + input.message().delivery_seconds);
    }
  }
  for (std::uint32_t number = own.first_sibling; ended > 0 && number < own.first_sibling + own.siblings; ++number) {
    PhaseTask& sibling = *run->tasks[number];
    if (sibling.ended < ended) return wait_for(sibling);
    ready = std::max(ready, sibling.piece(ended - 1).free);
  }
  runner.simulation_.sleep(*this, ready - runner.simulation_.now());
  return true;
}

/// Takes the turns of all the piece's messages at the NICs.
void PhaseRunner::PhaseTask::begin_piece() {
  Simulation& simulation = runner.simulation_;
  const double messages = 1 + messages_after_first();
  PhasedCall::Piece& times = piece(ended);
  times.start = simulation.now();
  times.free = times.start + messages * message().interval_seconds;
  const double gaps = messages * message().nic_gap_seconds;
  if (gaps <= 0) return;
  for (const Phase::Load& load : (*run->call->phases)[phase].loads) {
    if (load.kind == NcclCommunicator::LinkKind::nic)
      times.free = std::max(times.free, simulation.occupy_nic(load.link, gaps * load.connections));
  }
}

void PhaseRunner::PhaseTask::send(Flow flow) {
  runner.hops_.clear();
  for (const Phase::Load& load : (*run->call->phases)[phase].loads)
    append(runner.hops_, {load.link, charged_share(*run->call, load)});
  flow.hops = runner.hops_;
  runner.simulation_.stream(*this, flow, 0);
}

void PhaseRunner::PhaseTask::wake_waiting() {
  for (Task* task : waiting) runner.simulation_.wake(*task);
  waiting.clear();
}

/// Takes over what the phase has done by now if alone, and sends the remainder of what is under way.
void PhaseRunner::PhaseTask::skip_to_now() {
  const PhasedCall& call = *run->call;
  const double now = runner.simulation_.now();
  const double origin = run->start_time;
  double bytes_sent = 0;
  const auto send_remainder = [&](Flow flow, double start, double end) {
    const double moving_from = std::max(now, start + flow.latency_seconds);
    const double left = moving_from > now ? 1 : (end - now) / (end - start - flow.latency_seconds);
    flow.latency_seconds = moving_from - now;
    flow.bytes *= left;
    bytes_sent -= flow.bytes;
    send(flow);
  };
  for (; ended < run->pieces; ++ended) {
    const PhasedCall::Piece& alone = call.alone[std::size_t{phase} * run->pieces + ended];
    if (origin + alone.start >= now) break;
    PhasedCall::Piece& times = piece(ended);
    times = {origin + alone.start, origin + alone.first_sent, origin + alone.all_sent, origin + alone.free};
    bytes_sent += message().bytes;
    if (times.first_sent > now) {
      stage = Stage::send_rest;
      send_remainder(message(), times.start, times.first_sent);
      break;
    }
    ++delivered;
    const Flow rest = back_to_back(message(), messages_after_first());
    bytes_sent += rest.bytes;
    if (times.all_sent > now) {
      stage = Stage::end_piece;
      send_remainder(rest, times.first_sent, times.all_sent);
      break;
    }
  }
  for (const Phase::Load& load : (*call.phases)[phase].loads)
    runner.simulation_.count_bytes(load.link, bytes_sent * charged_share(call, load));
}

}  // namespace ringside
