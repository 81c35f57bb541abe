#include "execute/exact.h"

#include <deque>
#include <stdexcept>

#include "core/error.h"
#include "core/text.h"
#include "execute/schedule_runner.h"
#include "libraries/mpi/costs.h"

namespace ringside {
namespace {

class LaneTask final : public Task {
 public:
  LaneTask(Simulation& simulation, const ScheduleRunner::Part& part) : simulation_(simulation) {
    endpoint = part.endpoints[part.member];
    runner.begin(part);
  }

  void resume() override {
    if (runner.advance(simulation_, *this)) end_seconds = simulation_.now();
  }

  ScheduleRunner runner;
  double end_seconds = -1;

 private:
  Simulation& simulation_;
};

}  // namespace

Outcome simulate_exact(const Machine& machine, const std::vector<CollectivePlan>& plans, double tolerance,
                       const std::function<void(std::uint64_t)>& on_progress) {
  MpiCostModel mpi(machine);
  Simulation simulation(machine, tolerance);
  std::deque<LaneTask> tasks;
  for (std::uint32_t context = 0; context < plans.size(); ++context) {
    const CollectivePlan& plan = plans[context];
    for (int member = 0; member < static_cast<int>(plan.endpoints.size()); ++member) {
      for (int lane = 0; lane < plan.lanes; ++lane) {
        const ScheduleRunner::Part part{&plan.schedule, plan.call, plan.endpoints, context, member, lane};
        tasks.emplace_back(simulation, part).costs = plan.costs ? plan.costs.get() : &mpi;
        simulation.add(tasks.back());
      }
    }
  }
  simulation.run([&] {
    if (on_progress) on_progress(static_cast<std::uint64_t>(simulation.messages_done()));
  });

  for (const Simulation::Unmatched& lost : simulation.unmatched()) {
    throw std::logic_error(text("the schedule is faulty: a {} from member {} to {} on lane {} has no partner",
                                lost.is_send ? "send" : "receive", lost.envelope.source, lost.envelope.destination,
                                lost.envelope.tag));
  }
  Outcome outcome{.messages = simulation.message_count(), .links = simulation.link_use()};
  for (const LaneTask& task : tasks) {
    if (task.end_seconds < 0) throw InputError("a transfer never ends; check that every bandwidth is above zero");
    if (task.end_seconds < outcome.seconds) continue;
    outcome.seconds = task.end_seconds;
    outcome.steps = task.runner.busy_steps();
    outcome.overhead_seconds = task.overhead_seconds;
    outcome.add_seconds = task.add_seconds;
  }
  return outcome;
}

}  // namespace ringside
