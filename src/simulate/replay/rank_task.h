#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "core/trace.h"
#include "simulate/replay/collective_log.h"
#include "simulate/replay/pending_requests.h"
#include "simulate/replay/replay.h"
#include "simulate/schedule_runner.h"

namespace ringside {

/// Time is accounted by verb, and for collectives by their kind.
constexpr std::size_t verb_count = static_cast<std::size_t>(Verb::collective);
constexpr std::size_t operation_count = verb_count + collective_count;
std::string_view operation_name(std::size_t operation);

/// Each application has a context for its point-to-point messages, and then one for each kind of collective.
constexpr std::uint32_t contexts_per_application = 1 + collective_count;

/// What all ranks of a replay share.
struct ReplayState {
  Simulation& simulation;
  std::array<Schedule, collective_count> schedules;
  std::array<OperationTime, operation_count> operations;
  std::uint64_t trace_bytes_done = 0;
  // SimGrid makes each failed poll wait longer, with one count for all ranks.
  double test_delay = 1;
  double probe_delay = 1;
  std::set<Envelope> probes;  // what ranks are polling for
};

/// What the ranks of one application share.
struct World {
  const Application& application;
  std::uint32_t first_context;
  std::vector<EndpointId> hosts;  // by rank
  CollectiveLog collectives;
};

/// One rank, acting out its trace.
class RankTask final : public Task {
 public:
  RankTask(ReplayState& state, World& world, int rank);

  void resume() override;

  const World& world() const { return world_; }
  int rank() const { return rank_; }
  bool ended() const { return stage_ == Stage::ended; }
  /// Whether it has done all its trace's lines, though it may still wait for requests.
  bool past_last_line() const { return past_last_line_; }
  /// The operation that it is in.
  std::size_t operation() const { return operation_; }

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
    check_probe,
    collective,
    last_barrier,
    ended
  };

  void begin_operation(std::size_t operation);
  void begin_action();
  void end_trace();
  void post_send();
  void post_receive();
  void begin_test(const std::optional<PendingRequests::Entry>& entry);
  void check_test();
  void begin_probe();
  void check_probe();
  bool polling_is_hopeless();
  void begin_collective();
  void continue_collective();
  void await(const std::optional<PendingRequests::Entry>& entry);
  void await_all();
  double message_bytes() const { return static_cast<double>(action_.count) * action_.element_bytes; }
  Envelope envelope(int source, int destination) const {
    return {world_.first_context, source, destination, action_.tag};
  }

  ReplayState& state_;
  Simulation& simulation_;
  World& world_;
  int rank_;
  Program::Reader reader_;
  Action action_;
  Stage stage_ = Stage::start_delay;
  bool past_last_line_ = false;
  PendingRequests pending_;
  PendingRequests::Entry tested_;
  ScheduleRunner runner_;
  std::size_t operation_ = 0;
  double operation_start_ = 0;
};

}  // namespace ringside
