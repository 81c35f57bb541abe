#include "execute/replay/background.h"

#include <algorithm>

namespace ringside {

void Background::Lane::resume() {
  if (runner.advance(background->simulation_, *this)) background->end(*this);
}

std::uint32_t Background::start(const ReplayTask& rank, const ScheduleRunner::Part& part, int lanes) {
  if (free_runs_.empty()) {
    free_runs_.push_back(static_cast<std::uint32_t>(runs_.size()));
    runs_.emplace_back();
  }
  const std::uint32_t number = free_runs_.back();
  free_runs_.pop_back();
  Run& run = runs_[number] = {{part.call.counts.begin(), part.call.counts.end()}, lanes};

  ScheduleRunner::Part own = part;
  own.call.counts = run.counts;
  const EndpointId endpoint = part.endpoints[part.member];
  std::vector<Lane*>& idle = idle_[{part.member < part.call.members ? rank.owner : nullptr, endpoint}];
  for (own.lane = 0; own.lane < lanes; ++own.lane) {
    if (idle.empty()) {
      idle.push_back(&lanes_.emplace_back());
      lanes_.back().endpoint = endpoint;
      simulation_.add(lanes_.back());
    } else {
      Simulation::hold(*idle.back());
      simulation_.wake(*idle.back());
    }
    Lane& lane = *idle.back();
    idle.pop_back();
    lane.owner = rank.owner;
    lane.communicator = rank.communicator;
    lane.line = rank.line;
    lane.transfer_seconds = lane.overhead_seconds = lane.add_seconds = 0;
    lane.background = this;
    lane.idle = &idle;
    lane.run = number;
    lane.runner.begin(own);
  }
  return number;
}

void Background::start_switches(const ReplayTask& rank, ScheduleRunner::Part part, int lanes) {
  for (part.member = part.call.members; part.member < std::ssize(part.endpoints); ++part.member) {
    runs_[start(rank, part, lanes)].abandoned = true;
  }
}

void Background::await(Task& rank, std::uint32_t run) {
  if (runs_[run].lanes_left == 0) return free_runs_.push_back(run);
  Simulation::hold(rank);
  runs_[run].waiting = &rank;
  runs_[run].waiting_since = simulation_.now();
}

void Background::end(Lane& lane) {
  lane.idle->push_back(&lane);
  Run& run = runs_[lane.run];
  if (--run.lanes_left > 0) return;
  if (run.abandoned || run.waiting != nullptr) free_runs_.push_back(lane.run);
  if (run.waiting == nullptr) return;
  // The time for which the rank was blocked is divided as that of the lane that ended last.
  const double blocked = simulation_.now() - run.waiting_since;
  const double adding = std::min(blocked, lane.add_seconds);
  run.waiting->add_seconds += adding;
  run.waiting->transfer_seconds += std::min(blocked - adding, lane.transfer_seconds + lane.overhead_seconds);
  simulation_.wake(*run.waiting);
}

}  // namespace ringside
