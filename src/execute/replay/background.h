#pragma once

#include <deque>
#include <map>
#include <vector>

#include "execute/replay/communicator.h"
#include "execute/schedule_runner.h"

namespace ringside {

class RankTask;

/// A task of a replay: a rank, or a lane that works for one.
class ReplayTask : public Task {
 public:
  /// Of a switch's lane, the rank that set it going.
  const RankTask* owner = nullptr;
  /// Of the collective that it is in, or was in last.
  const Communicator* communicator = nullptr;
};

/// Runs the collectives that a rank's own task can't: non-blocking ones, and those with several lanes or with switches.
class Background {
 public:
  explicit Background(Simulation& simulation) : simulation_(simulation) {}

  /// Starts the lanes of `part.member` for `rank`, and gives a number to await.
  std::uint32_t start(const ReplayTask& rank, const ScheduleRunner::Part& part, int lanes);
  /// Starts the lanes of the switches in `part.endpoints`, which nobody awaits.
  void start_switches(const ReplayTask& rank, ScheduleRunner::Part part, int lanes);
  /// Blocks `rank` until those lanes have ended.
  void await(Task& rank, std::uint32_t run);

 private:
  struct Run {
    std::vector<std::uint64_t> counts;
    int lanes_left = 0;
    bool abandoned = false;
    Task* waiting = nullptr;
    double waiting_since = 0;
  };

  struct Lane final : ReplayTask {
    void resume() override;

    Background* background = nullptr;
    std::vector<Lane*>* idle = nullptr;  // where it goes when it ends
    ScheduleRunner runner;
    std::uint32_t run = 0;
  };

  void end(Lane& lane);

  Simulation& simulation_;
  std::deque<Run> runs_;
  std::vector<std::uint32_t> free_runs_;
  std::deque<Lane> lanes_;
  /// A message outlives the lane that sent it, so a lane is used again only by the same rank or switch.
  std::map<std::pair<const RankTask*, EndpointId>, std::vector<Lane*>> idle_;
};

}  // namespace ringside
