#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "execute/simulation.h"
#include "libraries/nccl/communicator.h"

namespace ringside {

/// A phase is a set of a pipeline's connections that start, send and end together, such as all those at one height of a
/// tree. This is the part that no size changes.
struct Phase {
  struct Load {
    LinkId link = 0;
    NcclCommunicator::LinkKind kind{};
    float share = 0;        // of a message, summed over the connections
    float connections = 0;  // that cross the link
  };
  std::vector<Load> loads;
  /// It sends message m once these have delivered message m - lead.
  std::vector<std::uint32_t> inputs;
  /// These phases have its senders, which go on to their next message only when all are done with the last.
  std::uint32_t first_sibling = 0;
  std::uint32_t siblings = 1;
};

/// A call as phases that each send the same number of equal messages.
struct PhasedCall {
  std::shared_ptr<const std::vector<Phase>> phases;
  std::vector<Flow> messages;  // by phase, without hops
  std::int64_t count = 1;      // of messages on each connection
  int lead = 0;                // above 0 in a ring
  NcclCommunicator::Efficiencies efficiencies{};

  /// A piece is a message that waits for its inputs, and those after it that don't.
  struct Piece {
    double start = 0;
    double first_sent = 0;
    double all_sent = 0;
    double free = 0;  // from when the next may start
  };
  std::vector<Piece> alone;  // by phase and piece: the times if the call has the links to itself

  double seconds = 0;  // alone

  int pieces() const;
  /// Makes each message and each time this many times as long.
  void stretch(double factor);
};

/// Runs the call by itself on `links`, to which its phases refer. Sets its times alone.
void time_alone(PhasedCall& call, std::vector<Link> links);

/// Runs phased calls beside the rest of a simulation.
class PhaseRunner {
 public:
  explicit PhaseRunner(Simulation& simulation) : simulation_(simulation) {}

  /// Blocks `caller` until the call has ended. If `start_time` has passed, the call has been alone since then. `call`
  /// must outlive the run. The result has the times of its pieces once it has ended, until the next start.
  const std::vector<PhasedCall::Piece>& start(Task& caller, const PhasedCall& call, double start_time);

 private:
  struct PhaseTask;
  struct Run {
    const PhasedCall* call = nullptr;
    Task* caller = nullptr;
    double start_time = 0;
    int pieces = 0;
    std::size_t running = 0;        // phases
    std::vector<PhaseTask*> tasks;  // by phase
    std::vector<PhasedCall::Piece> times;
  };
  struct PhaseTask final : Task {
    enum class Stage : std::uint8_t { await_inputs, send_first, send_rest, end_piece, end };

    explicit PhaseTask(PhaseRunner& all) : runner(all) { endpoint = no_index; }
    void resume() override;
    void skip_to_now();
    bool await_inputs();
    void begin_piece();
    void send(Flow flow);
    void wake_waiting();
    const Flow& message() const { return run->call->messages[phase]; }
    PhasedCall::Piece& piece(int number) const { return run->times[std::size_t{phase} * run->pieces + number]; }
    /// Of the current piece.
    double messages_after_first() const;

    PhaseRunner& runner;
    Run* run = nullptr;
    std::uint32_t phase = 0;
    Stage stage = Stage::await_inputs;
    int delivered = 0;  // pieces whose first message has been sent
    int ended = 0;      // pieces
    std::vector<Task*> waiting;
  };

  Simulation& simulation_;
  TaskPool<PhaseTask> tasks_;
  std::list<Run> runs_;
  std::vector<Run*> idle_runs_;
  std::vector<Hop> hops_;
};

}  // namespace ringside
