#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/pool.h"
#include "engine/network.h"
#include "execute/matcher.h"
#include "libraries/cost_model.h"

namespace ringside {

/// The scheduled unit: a state machine without a thread or a stack.
class Task {
 public:
  virtual ~Task() = default;

  /// Runs until the task is blocked or done. It is called again once all that it waits for has ended.
  virtual void resume() = 0;

  /// A hint that resume() will soon be called.
  virtual void prefetch() const {}

  bool blocked() const { return awaited_ > 0; }

  EndpointId endpoint = 0;
  std::int64_t line = 0;        // of the trace; kept with what the task posts, for diagnoses
  double transfer_seconds = 0;  // blocked while a message that it waits for was under way
  double overhead_seconds = 0;
  double add_seconds = 0;
  double next_send_time = 0;  // set by the intervals of its flows

 private:
  friend class Simulation;
  std::uint32_t id_ = 0;
  std::uint32_t awaited_ = 0;
  std::uint32_t awaited_under_way_ = 0;
  double under_way_since_ = 0;
  double busy_until_ = 0;  // with what it has received
};

/// One side of a message. It must be awaited exactly once.
struct Request {
  std::uint32_t message = no_index;  // no_index: there is nothing to wait for
  std::uint32_t is_send = 0;         // as a bool, it would leave padding, and copies would stall
};

/// Tasks, the messages between them and the processors that they compute on.
class Simulation {
 public:
  Simulation(const Machine& machine, CostModel& cost_model, double tolerance);

  const Machine& machine() const { return machine_; }
  double now() const { return network_.now(); }
  std::uint64_t message_count() const { return message_count_; }
  /// How many transfers, sleeps and computations are going on, plus the tasks that are about to resume.
  std::size_t activities() const { return network_.outstanding() + ready_.size() - resumed_; }
  std::vector<LinkUse> link_use() const { return network_.link_use(); }

  /// The task first runs at the current time, and must outlive run().
  void add(Task& task);
  /// Runs until no task can go on. `on_progress` is called now and then.
  void run(const std::function<void()>& on_progress = {});

  // Posting takes no time and never blocks.
  Request send(Task& task, const Envelope& envelope, const Message& message, bool until_arrival = false);
  Request receive(Task& task, const Envelope& envelope, bool add = false);
  /// In place of awaiting a send: its message goes on by itself.
  void abandon(Request send);
  /// A hint that a send or receive with this envelope will soon be posted.
  void prefetch(const Envelope& envelope) const { matcher_.prefetch(envelope); }
  bool is_complete(Request request) const;
  bool has_send(const Envelope& envelope) { return matcher_.has_send(envelope); }

  // These may block the task, which must then return from resume(). It can wait for several things at once.
  void await(Task& task, Request request);
  void sleep(Task& task, double seconds);
  void compute(Task& task, double flops);
  /// Spends the software's time before a send.
  void pay_send_overhead(Task& task, double bytes, bool blocking);
  void pay_overhead(Task& task, double seconds);

  /// Keeps a task blocked until wake() is called, for one task that waits for another.
  static void hold(Task& task) { ++task.awaited_; }
  void wake(Task& task);

  struct Unmatched {
    Envelope envelope;
    const Task* task;
    std::int64_t line;
    double bytes;
    bool is_send;
    bool awaited;
  };
  /// The sends and receives that have found no partner, oldest first.
  std::vector<Unmatched> unmatched() const;

 private:
  struct Side {
    std::uint32_t task = no_index;
    bool awaited = false;
    bool finished = false;  // its task will not refer to it again
  };
  struct InTransit {
    Side sender;
    Side receiver;
    double bytes = 0;
    double delivery_seconds = 0;  // still to come after its flow
    std::int64_t line = 0;        // of the side that came first
    EndpointId destination = 0;
    std::uint32_t lane = 0;
    bool add = false;
    bool started = false;
    bool arrived = false;
  };
  struct Processor {
    int tasks = 0;
    LinkId cores = no_index;  // made only where tasks outnumber cores
  };

  void resume_ready_tasks();
  void handle(std::span<const Token> ended);
  double slowdown(const Task& task) const;
  void start_transfer(std::uint32_t message);
  void note_under_way(const Side& side);
  void arrive(std::uint32_t message);
  void end_wait(InTransit& message, Side& side);
  void take_delivery(Task& task, const InTransit& message);
  void release_if_finished(std::uint32_t message);

  const Machine& machine_;
  CostModel& cost_model_;
  Network network_;  // its tokens are a task's id x 2, or a message's x 2 + 1
  Matcher matcher_;
  Pool<InTransit> messages_;
  std::uint64_t message_count_ = 0;
  std::vector<Task*> tasks_;
  std::vector<Task*> ready_;
  std::size_t resumed_ = 0;  // of those
  std::vector<Processor> processors_;
  bool delivery_is_free_;
};

}  // namespace ringside
