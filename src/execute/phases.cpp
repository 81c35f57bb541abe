// A short call doesn't load all its links at once. It climbs a tree and comes down again, and a connection that has a
// link to itself for the moment runs at its full rate. So the call runs as phases: each is one flow in the engine, over
// the links of all its connections, and waits for the phases that feed it.
//
// A phase sends its messages in a few pieces, however many there are. Only the first message of a piece waits for its
// inputs; the rest follow it as one flow. The call's last message is a piece by itself, so that the pipeline both fills
// and drains at the pace of single messages.

#include "execute/phases.h"

#include <algorithm>
#include <utility>

namespace ringside {

int PhasedCall::pieces() const {
  // A piece of several messages takes two flows, so that fewer pieces would gain nothing up to twice their number.
  constexpr int most = 8;
  return lead > 0 || count < 2 * most ? static_cast<int>(count) : most;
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
  const PhaseRunner::Run& run = runner.start(caller, call, 0);
  simulation.run();
  call.alone = run.times;
  call.seconds = simulation.now();
}

const PhaseRunner::Run& PhaseRunner::start(Task& caller, const PhasedCall& call, double start_time) {
  if (idle_runs_.empty()) idle_runs_.push_back(runs_.emplace_back(std::make_unique<Run>()).get());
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
  return run;
}

std::int64_t PhaseRunner::PhaseTask::messages_in(int number) const {
  if (number == run->pieces - 1) return 1;
  const auto first_of = [&](std::int64_t piece) { return piece * (run->call->count - 1) / (run->pieces - 1); };
  return first_of(number + 1) - first_of(number);
}

void PhaseRunner::PhaseTask::resume() {
  Simulation& simulation = runner.simulation_;
  while (!blocked()) {
    PhasedCall::Piece& piece = run->times[phase * run->pieces + std::min(ended, run->pieces - 1)];
    switch (stage) {
      case Stage::await_inputs:
        if (ended == run->pieces) {
          stage = Stage::end;
          simulation.sleep(*this, piece.first_sent + run->call->messages[phase].delivery_seconds - simulation.now());
        } else if (await_inputs()) {
          stage = Stage::send_first;
        }
        break;
      case Stage::send_first:
        stage = Stage::send_rest;
        send_first();
        break;
      case Stage::send_rest:
        stage = Stage::end_piece;
        piece.first_sent = simulation.now();
        ++delivered;
        if (const std::int64_t rest = messages_in(ended) - 1; rest > 0) {
          wake_waiting();
          send(static_cast<double>(rest), 1);
        }
        break;
      case Stage::end_piece:
        stage = Stage::await_inputs;
        piece.all_sent = simulation.now();
        piece.free = std::max(piece.free, piece.all_sent);
        ++ended;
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
  const PhasedCall& call = *run->call;
  const Phase& own = (*call.phases)[phase];
  const auto wait_for = [&](std::uint32_t other) {
    run->tasks[other]->waiting.push_back(this);
    Simulation::hold(*this);
    return false;
  };
  double ready = run->start_time;
  if (const int needed = ended - call.lead; needed >= 0) {
    for (const std::uint32_t input : own.inputs) {
      if (run->tasks[input]->delivered <= needed) return wait_for(input);
      ready =
          std::max(ready, run->times[input * run->pieces + needed].first_sent + call.messages[input].delivery_seconds);
    }
  }
  for (std::uint32_t other = own.first_sibling; ended > 0 && other < own.first_sibling + own.siblings; ++other) {
    if (run->tasks[other]->ended < ended) return wait_for(other);
    ready = std::max(ready, run->times[other * run->pieces + ended - 1].free);
  }
  runner.simulation_.sleep(*this, ready - runner.simulation_.now());
  return true;
}

/// Also books the whole piece's turns at the NICs.
void PhaseRunner::PhaseTask::send_first() {
  Simulation& simulation = runner.simulation_;
  const Flow& message = run->call->messages[phase];
  const auto messages = static_cast<double>(messages_in(ended));
  PhasedCall::Piece& piece = run->times[phase * run->pieces + ended];
  piece.start = simulation.now();
  piece.free = piece.start + messages * message.interval_seconds;
  if (message.nic_gap_seconds > 0) {
    for (const Phase::Load& load : (*run->call->phases)[phase].loads) {
      if (load.kind != NcclCommunicator::LinkKind::nic) continue;
      piece.free =
          std::max(piece.free, simulation.occupy_nic(load.link, messages * load.connections * message.nic_gap_seconds));
    }
  }
  send(0, 1);
}

/// The last `part` of a piece's first message or, if there are any, of the `messages` after it.
void PhaseRunner::PhaseTask::send(double messages, double part) {
  const PhasedCall& call = *run->call;
  runner.hops_.clear();
  for (const Phase::Load& load : (*call.phases)[phase].loads)
    runner.hops_.push_back({load.link, load.share / call.efficiencies[static_cast<std::size_t>(load.kind)]});
  Flow flow = call.messages[phase];
  flow.hops = runner.hops_;
  if (messages > 0) {
    flow.max_bytes_per_second =
        flow.bytes / std::max(flow.interval_seconds, flow.latency_seconds + flow.bytes / flow.max_bytes_per_second);
    flow.latency_seconds = 0;
    flow.bytes *= messages;
  }
  flow.bytes *= part;
  if (stage == Stage::send_rest) {
    const double waited = runner.simulation_.now() - run->times[phase * run->pieces + ended].start;
    flow.latency_seconds = std::max(0.0, flow.latency_seconds - waited);
  }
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
  const auto part_left = [&](double from, double to) { return std::min(1.0, (to - now) / (to - from)); };
  double messages_sent = 0;
  for (; ended < run->pieces && stage == Stage::await_inputs;) {
    const PhasedCall::Piece& alone = call.alone[phase * run->pieces + ended];
    if (origin + alone.start >= now) break;
    PhasedCall::Piece& piece = run->times[phase * run->pieces + ended];
    piece = {origin + alone.start, origin + alone.first_sent, origin + alone.all_sent, origin + alone.free};
    const auto rest = static_cast<double>(messages_in(ended) - 1);
    if (piece.first_sent > now) {
      const double part = part_left(piece.start + call.messages[phase].latency_seconds, piece.first_sent);
      stage = Stage::send_rest;
      messages_sent += 1 - part;
      send(0, part);
      break;
    }
    ++delivered;
    messages_sent += 1 + rest;
    if (piece.all_sent > now) {
      const double part = part_left(piece.first_sent, piece.all_sent);
      stage = Stage::end_piece;
      messages_sent -= rest * part;
      send(rest, part);
      break;
    }
    ++ended;
  }
  for (const Phase::Load& load : (*call.phases)[phase].loads) {
    runner.simulation_.count_bytes(load.link, messages_sent * call.messages[phase].bytes * load.share /
                                                  call.efficiencies[static_cast<std::size_t>(load.kind)]);
  }
}

}  // namespace ringside
