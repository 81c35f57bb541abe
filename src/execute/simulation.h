#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <vector>

#include "core/pool.h"
#include "engine/network.h"
#include "execute/matcher.h"
#include "execute/state_words.h"
#include "libraries/cost_model.h"

namespace ringside {

/// The scheduled unit: a state machine without a thread or a stack.
class Task {
 public:
  Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// Runs until the task is blocked or done. It is called again once all that it waits for has ended.
  virtual void resume() = 0;

  /// A hint that resume() will soon be called.
  virtual void prefetch() const {}

  bool blocked() const { return awaited_ > 0; }
  /// How many things it waits for.
  std::uint32_t awaited() const { return awaited_; }
  /// Tasks are numbered in the order in which they were added.
  std::uint32_t id() const { return id_; }

  EndpointId endpoint = 0;
  std::uint32_t group = 0;      // of the collective that it is in, or was in last; for diagnoses
  const Task* owner = this;     // the rank that it works for; likewise
  CostModel* costs = nullptr;   // of the messages that it sends and receives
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
  /// The tolerances are those of NetworkOptions.
  Simulation(const Machine& machine, double tolerance, double size_tolerance = 0);

  const Machine& machine() const { return machine_; }
  double now() const { return network_.now(); }
  std::uint64_t message_count() const { return message_count_; }
  /// For progress. Starting a message is about half of the work on it.
  double messages_done() const { return static_cast<double>(message_count_) - static_cast<double>(transfers_) / 2; }
  /// How many transfers, sleeps and computations are going on, plus the tasks that are about to resume.
  std::size_t activities() const { return network_.outstanding() + ready_.size() - resumed_; }
  std::vector<LinkUse> link_use() const;
  /// Whether a message has started and not arrived.
  bool has_transfers() const { return transfers_ > 0; }
  /// If set, it is told of the flow of each message, just before that starts.
  std::function<void(const Flow&)> on_transfer;

  /// The task first runs at the current time, and must outlive run().
  void add(Task& task);
  /// Runs a task again that has ended.
  void restart(Task& task) { ready_.push_back(&task); }
  /// Runs until no task can go on. `on_progress` is called now and then, and `on_idle` whenever tasks are about to
  /// resume while no transfer, sleep or computation is going on.
  void run(const std::function<void()>& on_progress = {}, const std::function<void()>& on_idle = {});

  // Posting takes no time and never blocks.
  Request send(Task& task, const Envelope& envelope, const Message& message, bool until_arrival = false);
  /// `buffer_bytes` is 0 where it is unknown.
  Request receive(Task& task, const Envelope& envelope, bool add = false, double buffer_bytes = 0);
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
  /// Waits for a flow that stands for so many messages.
  void stream(Task& task, const Flow& flow, std::uint64_t messages);
  /// Counts bytes on a link that no flow has carried.
  void count_bytes(LinkId link, double bytes) {
    skipped_use_.resize(machine_.links.size());
    skipped_use_[link].bytes += bytes;
  }
  /// Takes the next turn of this length at a NIC, and returns the time at which it ends.
  double occupy_nic(LinkId link, double seconds);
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

  /// A message that was larger than the buffer of its receive.
  struct Truncation {
    const Task* sender;
    std::int64_t send_line;
    double bytes;
    const Task* receiver;
    std::int64_t receive_line;
    double buffer_bytes;
  };
  std::uint64_t truncation_count() const { return truncation_count_; }
  /// Only if there was one.
  const Truncation& first_truncation() const { return first_truncation_; }

  // For skipping from one idle instant to a like one.
  struct Totals {
    double seconds = 0;
    std::uint64_t messages = 0;
    std::uint64_t truncations = 0;
    std::vector<LinkUse> links;
  };
  Totals totals() const { return {now(), message_count_, truncation_count_, link_use()}; }
  /// Adds to the clock and the other totals so many times what they have gained since `then`.
  void repeat_since(const Totals& then, std::uint64_t rounds);
  void describe(Request request, StateWords& words) const;
  /// Those that have found no partner.
  void describe_postings(StateWords& words) const;
  /// Whether no flow so far has had an interval or a gap, which outlast it.
  bool has_no_send_delays() const { return !has_send_delays_; }

 private:
  struct Side {
    std::uint32_t task = no_index;
    bool awaited = false;
    bool finished = false;  // its task will not refer to it again
  };
  struct InTransit {
    Side sender;
    Side receiver;
    CostModel* costs = nullptr;   // the sender's
    double bytes = 0;             // until the send is posted, those of the receive's buffer
    double delivery_seconds = 0;  // still to come after its flow
    std::int64_t line = 0;        // of the side that came first
    EndpointId source = 0;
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

  void resume_ready_tasks(const std::function<void()>& on_progress);
  void handle(std::span<const Token> ended);
  void note_truncation(const Truncation& truncation);
  void delay_next_send(Task& sender, const Flow& flow);
  void start_transfer(std::uint32_t message);
  void note_under_way(const Side& side);
  void arrive(std::uint32_t message);
  void end_wait(InTransit& message, Side& side);
  void take_delivery(Task& task, const InTransit& message);
  void release_if_finished(std::uint32_t message);

  const Machine& machine_;
  Network network_;  // its tokens are a task's id x 2, or a message's x 2 + 1
  Matcher matcher_;
  Pool<InTransit> messages_;
  std::uint64_t message_count_ = 0;
  std::uint64_t transfers_ = 0;
  std::vector<Task*> tasks_;
  std::vector<Task*> ready_;
  std::size_t resumed_ = 0;  // of those
  std::vector<Processor> processors_;
  std::vector<double> nic_free_times_;  // by link, once a flow has a gap
  std::vector<LinkUse> skipped_use_;    // by link, once bytes have been counted without a flow
  bool has_send_delays_ = false;
  bool delivery_is_free_;
  std::uint64_t truncation_count_ = 0;
  Truncation first_truncation_{};
};

/// Tasks of one type, which are used again once they have ended.
template <typename T>
class TaskPool {
 public:
  /// The task will resume at the current time. A new one is made from `arguments`.
  template <typename... Arguments>
  T& take(Simulation& simulation, Arguments&... arguments) {
    if (idle_.empty()) {
      simulation.add(tasks_.emplace_back(arguments...));
      return tasks_.back();
    }
    T& task = *idle_.back();
    idle_.pop_back();
    simulation.restart(task);
    return task;
  }
  void give_back(T& task) { idle_.push_back(&task); }

 private:
  std::list<T> tasks_;
  std::vector<T*> idle_;
};

}  // namespace ringside
