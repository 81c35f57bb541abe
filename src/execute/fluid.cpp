// A call in fluid form is one flow in the engine. The flow starts when the last member has joined, and all members
// leave when it ends. Its hops are all the links that the call loads, each with the call's bytes on it, so the engine
// holds the whole call back as soon as any of them is full, as a pipeline is held back by its slowest connection.
//
// A call that is too short to keep its pipeline full has phases (phases.cpp). While it has its links to itself, its
// time is known and it is only a timer. When another call or a message comes onto one of them, its phases take over
// from where they would be by then.
//
// A broadcast or a reduce doesn't wait for everyone. Its flow starts when the head of a chain joins, and lasts as long
// as its slowest connection is busy. Each member is done when the data has passed it, later by whatever other traffic
// added to the flow. So the head is free to start the next call while this one still travels.

#include "execute/fluid.h"

#include <algorithm>
#include <utility>

namespace ringside {

double set_links(FluidForm& fluid, const Machine& machine, std::vector<Hop> hops) {
  // A fat pipe is never shared, and its limit on each message is already in the stream's time.
  std::erase_if(hops, [&](const Hop& hop) { return machine.links[hop.link].fatpipe; });
  double busiest_seconds = 0;
  for (Hop& hop : hops) {
    const double seconds_per_share = fluid.bytes / machine.links[hop.link].bytes_per_second;
    // A load that was sampled or rounded may come out a little above what the link can carry in the time.
    if (hop.share * seconds_per_share > fluid.stream_seconds) hop.share = fluid.stream_seconds / seconds_per_share;
    busiest_seconds = std::max(busiest_seconds, hop.share * seconds_per_share);
  }
  fluid.hops = std::move(hops);
  return busiest_seconds;
}

void shorten_stream(FluidForm& fluid, double seconds) {
  if (seconds >= fluid.stream_seconds) return;
  fluid.fill_seconds += fluid.stream_seconds - seconds;
  fluid.stream_seconds = seconds;
}

Flow flow_of(const FluidForm& fluid) {
  if (fluid.bytes <= 0 || fluid.stream_seconds <= 0)
    return {.latency_seconds = fluid.fill_seconds + fluid.stream_seconds};
  return {fluid.hops, fluid.bytes, fluid.fill_seconds, fluid.bytes / fluid.stream_seconds, fluid.weight};
}

void FluidCalls::join(std::uint32_t number, const std::shared_ptr<const CollectivePlan>& plan, int member, Task& task) {
  OpenCall& call = open_[number];
  if (!call.plan) {
    call.plan = plan;
    call.members.resize(plan->call.members);
    call.chains.resize(plan->fluid->chains.size());
  }
  // In a scatter only the root need know the size.
  if (call.chains.empty() && plan->call.collective == Collective::scatter && member == plan->call.root)
    call.plan = plan;
  Simulation::hold(task);
  call.members[member] = {&task, simulation_.now()};
  ++call.joined;
  if (call.chains.empty()) {
    if (call.joined < call.members.size()) return;
    for (int each = 0; each < std::ssize(call.members); ++each) {
      call.members[each].ready_time = simulation_.now();
      call.ready.push_back(each);
    }
  } else if (!advance_chains(call)) {
    return;
  }
  if (!std::exchange(call.started, true)) flows_.take(simulation_, *this).number = number;
  if (call.seconds) release_ready(number, call);
}

/// Follows each chain as far as its members have joined. False if none got any further.
bool FluidCalls::advance_chains(OpenCall& call) {
  bool advanced = false;
  for (std::size_t at = 0; at < call.chains.size(); ++at) {
    const std::vector<ChainStop>& stops = call.plan->fluid->chains[at];
    ChainState& chain = call.chains[at];
    for (; chain.next < stops.size() && call.members[stops[chain.next].member].task != nullptr; ++chain.next) {
      const ChainStop& stop = stops[chain.next];
      Member& member = call.members[stop.member];
      member.ready_time =
          std::max(member.ready_time, chain.clock.pass(stop, member.join_time) - call.plan->fluid->stream_seconds);
      if (++member.chains_passed == call.chains.size()) call.ready.push_back(stop.member);
      advanced = true;
    }
  }
  return advanced;
}

void FluidCalls::release_ready(std::uint32_t number, OpenCall& call) {
  for (const int ready : call.ready) {
    const Member& member = call.members[ready];
    member.task->transfer_seconds += *call.seconds;
    simulation_.sleep(*member.task, member.ready_time + *call.seconds - simulation_.now());
    simulation_.wake(*member.task);
  }
  call.released += call.ready.size();
  call.ready.clear();
  if (call.released == call.members.size()) open_.erase(number);
}

void FluidCalls::FlowTask::resume() {
  Simulation& simulation = calls.simulation_;
  OpenCall& call = calls.open_.at(number);
  if (start_time) {
    calls.end_flow(*this, *call.plan->fluid);
    call.seconds = simulation.now() - *std::exchange(start_time, std::nullopt);
    calls.flows_.give_back(*this);
    return calls.release_ready(number, call);
  }
  start_time = simulation.now();
  calls.start_flow(*this, *call.plan->fluid);
}

void FluidCalls::start_flow(FlowTask& task, const FluidForm& fluid) {
  users_.resize(simulation_.machine().links.size());
  bool meets_traffic = simulation_.has_transfers();
  for (const Hop& hop : fluid.hops) {
    if (users_[hop.link].calls++ == 0) continue;
    meets_traffic = true;
    disturb(hop.link);
  }
  const auto messages = static_cast<std::uint64_t>(fluid.messages);
  if (!fluid.phased) return simulation_.stream(task, flow_of(fluid), messages);
  simulation_.stream(task, {.latency_seconds = fluid.fill_seconds + fluid.stream_seconds}, messages);
  if (meets_traffic) return run_phases(task);
  task.alone = true;
  for (const Hop& hop : fluid.hops) users_[hop.link].alone = &task;
  if (simulation_.on_transfer) return;
  simulation_.on_transfer = [this](const Flow& flow) {
    for (const Hop& hop : flow.hops) disturb(hop.link);
  };
}

void FluidCalls::end_flow(FlowTask& task, const FluidForm& fluid) {
  const bool was_alone = std::exchange(task.alone, false);
  for (const Hop& hop : fluid.hops) {
    LinkUsers& users = users_[hop.link];
    --users.calls;
    if (users.alone == &task) users.alone = nullptr;
    if (was_alone) simulation_.count_bytes(hop.link, hop.share * fluid.bytes);
  }
}

void FluidCalls::disturb(LinkId link) {
  FlowTask* const task = std::exchange(users_[link].alone, nullptr);
  // One that isn't blocked is about to end.
  if (task != nullptr && task->blocked() && std::exchange(task->alone, false)) run_phases(*task);
}

void FluidCalls::run_phases(FlowTask& task) {
  const CollectivePlan& plan = *open_.at(task.number).plan;
  phases_.start(task, *plan.fluid->phased, task.start_time.value_or(0) + plan.startup_seconds);
}

}  // namespace ringside
