#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "execute/phases.h"
#include "libraries/plan.h"

namespace ringside {

/// Gives the form its links, and returns the time that the busiest needs. The form's stream must be set.
double set_links(FluidForm& fluid, const Machine& machine, std::vector<Hop> hops);
/// Moves time from the stream to the fill, until the stream is no longer than `seconds`.
void shorten_stream(FluidForm& fluid, double seconds);
/// As the engine takes it. It refers to the form's hops.
Flow flow_of(const FluidForm& fluid);

/// Follows a call down one chain, without its start-up.
class ChainClock {
 public:
  /// When the next member is done, if it joins the call at `join_time`.
  double pass(const ChainStop& stop, double join_time) {
    first_time_ = std::max(first_time_, join_time - stop.lag_seconds);
    last_time_ = std::max(last_time_, first_time_ + stop.queue_seconds);
    return last_time_ + stop.lag_seconds + stop.last_seconds;
  }

 private:
  // The first message and the last reach a member its lag after these.
  double first_time_ = -std::numeric_limits<double>::infinity();
  double last_time_ = -std::numeric_limits<double>::infinity();
};

/// Runs plans in their fluid form.
class FluidCalls {
 public:
  explicit FluidCalls(Simulation& simulation) : simulation_(simulation), phases_(simulation) {}

  /// Blocks `task` until `member` is done with the call. All members give the same `number`.
  void join(std::uint32_t number, const std::shared_ptr<const CollectivePlan>& plan, int member, Task& task);

 private:
  struct Member {
    Task* task = nullptr;  // null until it joins
    double join_time = 0;
    double ready_time = -std::numeric_limits<double>::infinity();  // it is done the flow's time after this
    std::size_t chains_passed = 0;
  };
  struct ChainState {
    std::size_t next = 0;  // the first stop that hasn't joined
    ChainClock clock;
  };
  struct OpenCall {
    std::shared_ptr<const CollectivePlan> plan;
    std::vector<Member> members;
    std::vector<ChainState> chains;
    std::vector<int> ready;  // members that wait only for the flow
    std::size_t joined = 0;
    std::size_t released = 0;
    bool started = false;
    std::optional<double> seconds;  // that the flow took
  };
  struct FlowTask final : Task {
    explicit FlowTask(FluidCalls& all) : calls(all) { endpoint = no_index; }
    void resume() override;

    FluidCalls& calls;
    std::uint32_t number = 0;
    std::optional<double> start_time;
    bool alone = false;  // its call has phases, and no other traffic has met it
  };

  static bool advance_chains(OpenCall& call);
  void release_ready(std::uint32_t number, OpenCall& call);
  void start_flow(FlowTask& task, const FluidForm& fluid);
  void end_flow(FlowTask& task, const FluidForm& fluid);
  /// Moves the call that has had this link to itself, if there is one, into its phases.
  void disturb(LinkId link);
  void run_phases(FlowTask& task);

  struct LinkUsers {
    int calls = 0;
    FlowTask* alone = nullptr;
  };

  Simulation& simulation_;
  PhaseRunner phases_;
  std::vector<LinkUsers> users_;  // by link, from the first call on
  std::unordered_map<std::uint32_t, OpenCall> open_;
  TaskPool<FlowTask> flows_;
};

}  // namespace ringside
