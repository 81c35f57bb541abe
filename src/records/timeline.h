#pragma once

// What a training job left behind, from any subset of its ranks. Ranks are global unless a comment says otherwise.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/collective.h"

namespace ringside {

/// A group's members in their order. Each of thousands of dumps lists all ranks, so they are kept as strided runs.
class RankList {
 public:
  void add(int rank);
  int size() const { return size_; }
  /// -1 if there is no such member.
  int at(int member) const;
  int highest() const { return highest_; }
  std::vector<int> all() const;

 private:
  struct Stretch {
    int first = 0;
    int count = 0;
    int stride = 0;
  };
  std::vector<Stretch> stretches_;
  int size_ = 0;
  int highest_ = -1;
};

struct ProcessGroup {
  static constexpr const char* default_name = "0";

  std::string name;         // the same on all members; empty if the file names none
  std::string description;  // "TENSOR_MODEL_PARALLEL_GROUP"
  RankList members;         // empty if the file doesn't say
};

/// An operation, whichever way PyTorch spells it.
struct OperationName {
  enum class Role : std::uint8_t { collective, send, receive };

  std::string words;  // "allreduce", "allgather", "send"; as it was printed if it is unknown
  Role role = Role::collective;
  std::optional<Collective> collective;

  /// Whether no member can finish before all have begun.
  bool needs_all() const;
  /// Whether all members must give the same size.
  bool is_even() const;
};
/// From "nccl:_all_gather_base", "allreduce_coalesced", "gloo:barrier" or "nccl:send 0->3".
OperationName operation_named(std::string_view printed);

/// A rank's flight recorder: its last calls, the oldest first.
struct RankDump {
  /// What many calls share.
  struct CallKind {
    int group = 0;  // in `groups`
    OperationName operation;
    std::string type;                  // of the data
    int peer = -1;                     // of a send or a receive, within the group
    bool may_be_uneven = false;        // an allgather or reduce_scatter of a list of tensors
    std::int64_t last_completed = -1;  // in its group, as the dump's status says; -1 if it doesn't
  };
  enum class State : std::uint8_t { scheduled, started, completed };
  struct Call {
    std::uint64_t elements = 0;  // of its input
    std::uint32_t sequence = 0;  // within the group. Sends and receives have their own, which a batch shares
    std::uint16_t kind = 0;      // in `kinds`
    State state = State::completed;
  };

  std::string file;
  int rank = 0;
  std::string damage;  // why the file could not be read; empty if it was
  bool gloo = false;
  int job_ranks = 0;  // at least
  std::vector<ProcessGroup> groups;
  std::vector<CallKind> kinds;
  std::vector<Call> calls;
  // "train.py:22 in main", for the oldest unfinished call and for the last one. Empty without frames.
  std::string source_of_unfinished;
  std::string source_of_last;
  std::int64_t last_nanoseconds = 0;  // when the last call was made
};

/// A rank's profiler trace.
struct RankTrace {
  enum class Kind : std::uint8_t {
    // On the GPU.
    kernel,
    copy,
    collective,      // Gloo's run on the host
    foreign_kernel,  // communication that is not NCCL's, such as DeepEP's
    // On the host.
    launch,
    synchronize,
    stream_wait,  // the call that makes a stream wait for an event
    operation,    // the outermost operators
    annotation,
    step,
  };
  struct Event {
    std::int64_t begin = 0;  // nanoseconds, on the clock of the rank's host
    std::int64_t end = 0;
    std::uint32_t correlation = 0;  // joins a launch and its work on the GPU; 0 for none
    std::uint32_t name = 0;         // in `names`
    std::int32_t lane = 0;          // the stream or thread
    std::int32_t call = -1;         // in `calls`
    Kind kind = Kind::kernel;
  };
  struct Call {
    OperationName operation;
    int group = -1;                 // in `groups`; -1 if the trace doesn't say
    std::uint64_t total_bytes = 0;  // as nccl-tests means them; 0 if unknown
    std::uint64_t input_bytes = 0;  // where only these are known
    std::int64_t sequence = -1;
    int peer = -1;
  };
  /// The work that `stream` is given after `correlation` waits for what `on_stream` was given before `on_correlation`.
  struct StreamWait {
    std::int32_t stream = 0;
    std::uint32_t correlation = 0;
    std::int32_t on_stream = 0;
    std::uint32_t on_correlation = 0;
  };

  std::string file;
  int rank = -1;  // from the file's name, or else 0, if the trace doesn't say
  std::optional<int> job_ranks;
  std::string host;
  std::string gpu;  // empty for a job on CPUs, and where the trace doesn't say
  int gpus_on_host = 0;
  bool is_cut = false;
  std::vector<ProcessGroup> groups;
  std::vector<std::string> names;
  std::vector<Event> events;  // by their beginnings
  std::vector<Call> calls;
  std::vector<StreamWait> stream_waits;
};

/// One answer of NCCL's ncclras.
struct RasReport {
  struct Process {
    std::string host;  // its address
    std::int64_t pid = 0;
    int rank = -1;              // within the communicator
    int communicator_size = 0;  // 0 if unknown
  };
  /// The members that have launched so many operations of a kind. The text form lists only small sets.
  struct Count {
    std::string communicator;
    std::string operation;
    std::int64_t launched = 0;
    int ranks = 0;
    std::vector<Process> processes;
  };
  struct Communicator {
    std::string name;
    int size = 0;
  };

  std::string file;
  std::string time;  // as it is printed, which sorts; empty in the text form
  std::vector<Communicator> communicators;
  int job_ranks = 0;
  std::vector<Count> counts;
  std::vector<Process> lost;    // dead, or not answering
  std::vector<Process> failed;  // with an error of NCCL's
  bool has_errors = false;      // also those that name no process
  std::size_t digest = 0;       // of the words of a text report, by which a copy is known
};

/// What NCCL's inspector plugin wrote for one process.
struct InspectorLog {
  struct Communicator {
    std::string id;
    int rank = 0;
    int size = 0;
  };
  struct Record {
    int communicator = 0;
    Collective collective = Collective::allreduce;
    std::int64_t sequence = 0;  // within the communicator and the kind
    double seconds = 0;         // with the wait for other ranks
    double written_seconds = 0;
  };

  std::string file;
  std::string host;
  std::int64_t pid = 0;
  std::vector<Communicator> communicators;
  std::vector<Record> records;
};

struct Timeline {
  std::vector<RankDump> dumps;
  std::vector<RankTrace> traces;
  std::vector<RasReport> ras_reports;
  std::vector<InspectorLog> inspector_logs;

  bool empty() const { return dumps.empty() && traces.empty() && ras_reports.empty() && inspector_logs.empty(); }
};

}  // namespace ringside
