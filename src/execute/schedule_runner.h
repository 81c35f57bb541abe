#pragma once

#include <memory>
#include <span>
#include <vector>

#include "execute/simulation.h"
#include "schedules/schedule.h"

namespace ringside {

/// Takes a task through one member's steps on one lane.
class ScheduleRunner {
 public:
  /// Everything that it points to must outlive the run.
  struct Part {
    const Schedule* schedule = nullptr;
    Call call;
    std::span<const EndpointId> endpoints;  // by member
    std::uint32_t context = 0;
    int member = 0;
    int lane = 0;
  };

  void begin(const Part& part);
  /// True once the last step has ended. Otherwise the task is blocked, and must call again when it resumes.
  bool advance(Simulation& simulation, Task& task);

  /// Steps so far in which the member sent or received.
  std::int64_t busy_steps() const { return busy_steps_; }
  /// How far it has come in its call.
  void describe(const Simulation& simulation, StateWords& words) const;

 private:
  /// A step that is being posted.
  struct Posting {
    Step step;
    std::int64_t repeats_left = 0;
    std::vector<Request> requests;
    std::size_t awaited = 0;  // of those
    bool send_paid = false;
  };

  bool run_steps(Simulation& simulation, Task& task, Posting& posting);
  bool post_step(Simulation& simulation, Task& task, Posting& posting) const;
  Envelope envelope_of(const Transfer& transfer) const;

  Part part_;
  std::int64_t next_number_ = 0;
  std::int64_t busy_steps_ = 0;
  /// Only for a task that has been blocked in the middle of a step. All others share one, which stays in the cache.
  std::unique_ptr<Posting> own_posting_;
  bool call_paid_ = false;
};

}  // namespace ringside
