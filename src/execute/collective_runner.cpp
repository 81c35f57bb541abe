// A member's part in a call is a task that goes through these stages:
//
//   queue         NCCL runs a communicator's calls in order, so wait for the member's previous one.
//   start_up      The kernel's fixed cost.
//   transfer      Join the call's fluid form, or start a task for each lane of each role on the member's host.
//   await_launch  A call takes at least as long as the host needs to launch it, or to add what all its lanes receive.
//   end           Wake whoever waits.

#include "execute/collective_runner.h"

#include <algorithm>

#include "libraries/mpi/overheads.h"

namespace ringside {

CollectiveRunner::Part& CollectiveRunner::start(const Task& caller, MemberCall call) {
  Part& part = parts_.take(simulation_, *this);
  part.owner = caller.owner;
  part.group = caller.group;
  part.line = caller.line;
  part.transfer_seconds = part.add_seconds = 0;
  part.counts_.assign(call.call.counts.begin(), call.call.counts.end());
  part.call_ = std::move(call);
  part.call_.call.counts = part.counts_;
  part.stage_ = Part::Stage::queue;
  part.next_in_order_ = nullptr;
  part.waiting_ = nullptr;
  return part;
}

void CollectiveRunner::await(Task& caller, Part& part) {
  if (part.stage_ == Part::Stage::ended) return parts_.give_back(part);
  Simulation::hold(caller);
  part.waiting_ = &caller;
  part.waiting_since_ = simulation_.now();
}

void CollectiveRunner::Part::resume() {
  Simulation& simulation = runner_.simulation_;
  while (!blocked()) {
    const CollectivePlan& plan = *call_.plan;
    double seconds = 0;
    switch (std::exchange(stage_, static_cast<Stage>(static_cast<int>(stage_) + 1))) {
      case Stage::queue:
        if (plan.in_order) runner_.queue(*this);
        break;
      case Stage::start_up:
        start_time_ = simulation.now();
        if (!plan.fluid) seconds = plan.startup_seconds;  // a fluid form has it in its fill
        break;
      case Stage::transfer:
        runner_.transfer(*this);
        break;
      case Stage::await_launch:
        seconds = plan.launch_seconds;
        if (plan.lanes > 1 && !plan.in_order)
          seconds = min_reduction_seconds(simulation.machine(), plan.endpoints[call_.member], call_.call);
        seconds = std::max(0.0, start_time_ + seconds - simulation.now());
        break;
      default:
        return runner_.end(*this);
    }
    transfer_seconds += seconds;
    simulation.sleep(*this, seconds);
  }
}

void CollectiveRunner::queue(Part& part) {
  Part* const previous = std::exchange(last_in_order_[{part.call_.communicator, part.call_.member}], &part);
  if (previous == nullptr) return;
  previous->next_in_order_ = &part;
  Simulation::hold(part);
}

void CollectiveRunner::transfer(Part& part) {
  const MemberCall& call = part.call_;
  if (call.plan->fluid) return fluid_.join(call.number, call.plan, call.member, part);
  const std::vector<EndpointId>& endpoints = call.plan->endpoints;
  start_lanes(part, call.plan, call.member);
  if (std::ssize(endpoints) == call.call.members) return;

  FurtherRoles& roles = further_roles_[call.number];
  if (!roles.plan) {
    roles.plan = call.plan;
    for (int role = call.call.members; role < std::ssize(endpoints); ++role) {
      if (endpoints[role] < simulation_.machine().hosts.size()) {
        roles.by_host.emplace(endpoints[role], role);
      } else {
        start_lanes(part, call.plan, role);
      }
    }
  }
  for (auto [role, last] = roles.by_host.equal_range(endpoints[call.member]); role != last; ++role) {
    start_lanes(part, roles.plan, role->second);
  }
  if (++roles.members_started == call.call.members) further_roles_.erase(call.number);
}

void CollectiveRunner::start_lanes(Part& part, const std::shared_ptr<const CollectivePlan>& plan, int role) {
  const EndpointId endpoint = plan->endpoints[role];
  const bool on_switch = endpoint >= simulation_.machine().hosts.size();
  TaskPool<Lane>& pool = lanes_[{on_switch ? nullptr : part.owner, endpoint}];
  // NCCL plans each size by itself, while one of MPI's plans serves any call.
  Call call = plan->in_order ? plan->call : part.call_.call;
  const std::uint32_t context = first_call_context + part.call_.number % (first_call_context - 1);
  for (int number = 0; number < plan->lanes; ++number) {
    Lane& lane = pool.take(simulation_, simulation_, pool, endpoint);
    lane.owner = part.owner;
    lane.group = part.group;
    lane.line = part.line;
    lane.costs = plan->costs.get();
    lane.transfer_seconds = lane.overhead_seconds = lane.add_seconds = 0;
    lane.plan = plan;
    lane.part = on_switch ? nullptr : &part;
    if (on_switch) {
      lane.counts = part.counts_;
      call.counts = lane.counts;
    } else {
      Simulation::hold(part);
    }
    lane.steps.begin({&plan->schedule, call, plan->endpoints, context, role, number});
  }
}

void CollectiveRunner::Lane::resume() {
  if (!steps.advance(simulation, *this)) return;
  pool.give_back(*this);
  if (part == nullptr) return;
  simulation.wake(*part);
  if (part->blocked()) return;
  // The part's time is divided as that of the lane that ended last.
  part->transfer_seconds += transfer_seconds + overhead_seconds;
  part->add_seconds += add_seconds;
}

void CollectiveRunner::end(Part& part) {
  if (part.next_in_order_ != nullptr) {
    simulation_.wake(*part.next_in_order_);
  } else if (part.call_.plan->in_order) {
    last_in_order_[{part.call_.communicator, part.call_.member}] = nullptr;
  }
  part.call_.plan.reset();
  if (part.waiting_ == nullptr) return;
  const double blocked = simulation_.now() - part.waiting_since_;
  const double adding = std::min(blocked, part.add_seconds);
  part.waiting_->add_seconds += adding;
  part.waiting_->transfer_seconds += std::min(blocked - adding, part.transfer_seconds);
  simulation_.wake(*part.waiting_);
  parts_.give_back(part);
}

}  // namespace ringside
