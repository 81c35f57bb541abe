#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "execute/communicator.h"
#include "execute/fluid.h"
#include "execute/schedule_runner.h"

namespace ringside {

/// The contexts from here on are those of single calls, which may overlap. Those below are the caller's.
constexpr std::uint32_t first_call_context = 1U << 31;

/// Runs plans for any source of operations, message by message or in fluid form, beside the tasks that call them.
class CollectiveRunner {
 public:
  explicit CollectiveRunner(Simulation& simulation) : simulation_(simulation), fluid_(simulation) {}

  struct MemberCall {
    const Communicator* communicator = nullptr;
    int member = 0;
    std::uint32_t number = 0;  // the same for all members, and for no other call
    Call call;
    std::shared_ptr<const CollectivePlan> plan;
  };

  /// One member's share of a call.
  class Part final : public Task {
   public:
    explicit Part(CollectiveRunner& runner) : runner_(runner) { endpoint = no_index; }
    void resume() override;

   private:
    friend class CollectiveRunner;
    enum class Stage : std::uint8_t { queue, start_up, transfer, await_launch, end, ended };

    CollectiveRunner& runner_;
    MemberCall call_;
    std::vector<std::uint64_t> counts_;
    Stage stage_ = Stage::queue;
    double start_time_ = 0;
    Part* next_in_order_ = nullptr;
    Task* waiting_ = nullptr;
    double waiting_since_ = 0;
  };

  /// Takes no time and never blocks. The part must be awaited exactly once.
  Part& start(const Task& caller, MemberCall call);
  /// Blocks `caller` until the part has ended.
  void await(Task& caller, Part& part);

 private:
  /// One role's steps on one lane.
  struct Lane final : Task {
    Lane(Simulation& running_in, TaskPool<Lane>& home, EndpointId where) : simulation(running_in), pool(home) {
      endpoint = where;
    }
    void resume() override;

    Simulation& simulation;
    TaskPool<Lane>& pool;
    ScheduleRunner steps;
    std::shared_ptr<const CollectivePlan> plan;
    std::vector<std::uint64_t> counts;  // of a switch's lane, which may outlive the part that started it
    Part* part = nullptr;               // null on a switch
  };
  /// The roles of a call beyond the members' own, from the first member's start until the last one's.
  struct FurtherRoles {
    std::shared_ptr<const CollectivePlan> plan;
    std::multimap<EndpointId, int> by_host;
    int members_started = 0;
  };

  void queue(Part& part);
  void transfer(Part& part);
  void start_lanes(Part& part, const std::shared_ptr<const CollectivePlan>& plan, int role);
  void end(Part& part);

  Simulation& simulation_;
  FluidCalls fluid_;
  TaskPool<Part> parts_;
  /// A message outlives the lane that sent it, so a lane is used again only by the same rank or switch.
  std::map<std::pair<const Task*, EndpointId>, TaskPool<Lane>> lanes_;
  std::unordered_map<std::uint32_t, FurtherRoles> further_roles_;
  /// For calls that run in order, the last that each member has made, until it ends.
  std::map<std::pair<const Communicator*, int>, Part*> last_in_order_;
};

}  // namespace ringside
