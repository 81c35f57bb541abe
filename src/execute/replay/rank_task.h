#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "execute/collective_runner.h"
#include "execute/replay/collective_log.h"
#include "execute/replay/pending_requests.h"
#include "execute/replay/replay.h"
#include "execute/schedule_runner.h"
#include "records/trace.h"

namespace ringside {

/// Time is accounted by verb, and for collectives by their kind.
constexpr std::size_t verb_count = static_cast<std::size_t>(Verb::collective);
constexpr std::size_t operation_count = verb_count + collective_count;
constexpr std::size_t operation_of(Verb verb) { return static_cast<std::size_t>(verb); }
std::string_view operation_name(std::size_t operation);

/// Each group has a context for its point-to-point messages, and then one for each kind of collective.
constexpr std::uint32_t contexts_per_group = 1 + collective_count;

/// One of a trace's communicators.
struct TraceGroup {
  std::uint32_t first_context = 0;
  std::string name;  // empty for the world
  Communicator communicator;
  CollectiveLog calls;
};

class RankTask;

/// What all ranks of a replay share.
struct ReplayState {
  Simulation& simulation;
  const ReplayOptions& options;
  Libraries libraries;
  CollectiveRunner collectives;
  std::array<OperationTime, operation_count> operations;
  std::uint64_t trace_bytes_done = 0;
  std::uint32_t calls_begun = 0;  // collectives, each counted at its first caller
  /// Those that make a round unfit to be copied: init, tests, probes, receives with wildcards, and collectives that run
  /// beside their ranks or whose members disagree on the size.
  std::uint64_t irregular_actions = 0;
  // SimGrid makes each failed poll wait longer, with one count for all ranks.
  double test_delay = 1;
  double probe_delay = 1;
  std::set<Envelope> polls;  // what ranks are polling for
};

/// What the ranks of one application share.
struct World {
  const Application& application;
  int number;
  std::uint32_t first_context;
  std::vector<EndpointId> hosts;  // by rank
  std::shared_ptr<CostModel> send_costs;
  std::deque<TraceGroup> groups;     // the world, and then the trace's
  std::map<int, RankTask*> probing;  // the ranks that a send to them must wake
};

/// One rank, acting out its trace.
class RankTask final : public Task {
 public:
  RankTask(ReplayState& state, World& world, int rank);

  void resume() override;
  void prefetch() const override { reader_.prefetch(); }

  const World& world() const { return world_; }
  int rank() const { return rank_; }
  bool ended() const { return stage_ == Stage::ended; }
  /// Whether it has done all its trace's lines, though it may still wait for requests.
  bool past_last_line() const { return past_last_line_; }
  /// The operation that it is in.
  std::size_t operation() const { return operation_; }

  /// Whether it waits for a collective that runs beside it.
  bool awaits_collective() const { return stage_ == Stage::end_collective; }
  /// What it is blocked in a probe for.
  std::optional<Envelope> awaited_probe() const {
    return stage_ == Stage::await_send ? std::optional(probed()) : std::nullopt;
  }
  /// Counts the time so far in the current operation, and ends its span.
  void book_time() {
    if (!ended()) begin_operation(operation_);
  }

  struct Progress {
    Program::Reader reader;
    std::uint64_t actions;
    std::int64_t line;
    double compute_seconds;
    double transfer_seconds;
    double overhead_seconds;
    double add_seconds;
  };
  Progress progress() const {
    return {reader_, actions_, line, compute_seconds, transfer_seconds, overhead_seconds, add_seconds};
  }
  /// Adds all that decides how it goes on from an idle instant, but for its lines to come. False if it can't tell.
  bool describe(StateWords& words) const;
  /// Passes over so many times the actions that it has begun since `then`, and counts their times. Its time must be
  /// booked, and the clock already moved on.
  void repeat_since(const Progress& then, std::uint64_t rounds);

  double init_seconds = 0;
  double end_seconds = 0;
  double compute_seconds = 0;

 private:
  /// Where the task goes on when it is next unblocked.
  enum class Stage : std::uint8_t {
    start_delay,
    next_action,
    post_send,
    check_test,
    check_poll,
    await_send,
    collective,
    end_collective,
    last_barrier,
    ended
  };

  void begin_operation(std::size_t operation);
  void end_span();
  void begin_action();
  void end_trace();
  void compute(double flops);
  void post_send();
  void post_receive();
  void begin_test(const std::optional<PendingRequests::Entry>& entry);
  void check_test();
  void begin_polling();
  void check_poll();
  bool polling_is_hopeless();
  void await_send();
  void wake_prober(int rank);
  void begin_collective();
  void continue_collective();
  void end_collective();
  void await_collective(std::size_t skip);
  void await(const std::optional<PendingRequests::Entry>& entry);
  void await_all();
  double message_bytes() const { return static_cast<double>(action_.count) * action_.element_bytes; }
  Envelope envelope(int source, int destination) const {
    return {world_.first_context + action_.communicator * contexts_per_group, source, destination, action_.tag};
  }
  Envelope probed() const { return envelope(action_.source, rank_); }

  struct PendingCollective {
    CollectiveRunner::Part* part = nullptr;
    std::uint32_t group = 0;
    double flops = 0;  // computed once it has ended
  };

  ReplayState& state_;
  Simulation& simulation_;
  World& world_;
  int rank_;
  Program::Reader reader_;
  std::uint64_t actions_ = 0;  // read so far
  Action action_;
  Stage stage_ = Stage::start_delay;
  bool past_last_line_ = false;
  ScheduleRunner runner_;
  std::size_t operation_ = 0;
  std::int64_t operation_line_ = 0;
  double operation_start_ = 0;
  // Last, since only the start of a task is fetched ahead.
  PendingRequests pending_;
  PendingRequests::Entry tested_;
  std::list<PendingCollective> pending_collectives_;
};

}  // namespace ringside
