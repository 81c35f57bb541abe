#pragma once

#include <mpi.h>

#include <cstdint>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "mpi/record/compute_meter.h"
#include "records/journal.h"
#include "records/trace.h"

namespace ringside::record {

using Values = std::vector<std::int64_t>;

struct Communicator {
  std::uint32_t number = 0;
  int own_member = 0;
  Values members;  // as ranks of the world

  int size() const { return static_cast<int>(members.size()); }
  std::int64_t world_rank(int member) const { return member == MPI_ANY_SOURCE ? any_source : members[member]; }
};

/// A send or a receive as it was posted.
struct Posting {
  journal::Kind kind = journal::Kind::send;
  std::shared_ptr<const Communicator> communicator;  // null if there is nothing to record
  int peer = 0;
  int tag = 0;
  std::int64_t bytes = 0;
};

struct ActiveRequest {
  std::int64_t number = 0;                           // 0 if it wasn't recorded
  std::shared_ptr<const Communicator> receiving_on;  // null unless it is a receive
  bool cancelling = false;
};

/// One rank's journal, and what it must remember between calls.
class Recorder {
 public:
  /// Opens the journal after MPI_Init. Null if the program isn't being recorded, or after an error, which it prints.
  static std::unique_ptr<Recorder> start();
  void finish();

  void write(journal::Entry entry, std::span<const std::int64_t> values);
  /// Enters a communicator as it is made, so that all its members enter it in the same order. `like` has its members.
  void add_communicator(MPI_Comm handle, MPI_Comm like);
  /// Null for an intercommunicator; the call `name` then counts as unrecorded.
  std::shared_ptr<const Communicator> communicator(MPI_Comm handle, std::string_view name);
  /// Remembers a request until it completes, and gives its number; 0 for a blocking call, which has no handle.
  std::int64_t add_request(const MPI_Request* handle, std::shared_ptr<const Communicator> receiving_on = nullptr);
  void post(const Posting& posting, const MPI_Request* handle);

  std::mutex mutex;
  std::int64_t compute_nanoseconds = 0;  // not yet written
  std::int64_t entries = 0;
  std::int64_t failed_polls = 0;
  int threads = 0;
  std::map<std::string_view, std::int64_t> unrecorded;
  std::unordered_map<MPI_Comm, std::shared_ptr<const Communicator>> communicators;
  /// Libraries give one handle to all requests that are complete from the start, so a handle may stand for several.
  std::multimap<MPI_Request, ActiveRequest> requests;
  std::unordered_map<MPI_Request, Posting> persistent;
  std::unordered_map<MPI_Message, Posting> matched_messages;

 private:
  std::FILE* file_ = nullptr;
  std::int64_t start_nanoseconds_ = 0;
  std::uint32_t communicator_count_ = 0;
  std::int64_t request_count_ = 0;
};

struct ThreadState {
  ComputeMeter meter;
  bool inside_mpi = false;  // other than in a skimmed poll
  bool counted = false;

  bool is_in_any_call() const { return inside_mpi || meter.is_in_skimmed_poll(); }
};

// A preloaded library may use the fastest model of thread-local storage, and skimmed polls depend on it.
[[gnu::tls_model("initial-exec"), gnu::visibility("hidden")]] extern constinit thread_local ThreadState this_thread;
/// Never destroyed: a program may call MPI_Finalize from an exit handler.
[[gnu::visibility("hidden")]] extern Recorder* active_recorder;

/// Gives the recorder what this thread has measured.
void hand_over_measurements(Recorder& recorder);

/// Calls note(recorder) under its lock. False if that wrote nothing to the journal.
template <typename Note>
[[gnu::noinline]] bool write_note(Recorder& recorder, Note note) {
  const std::lock_guard lock(recorder.mutex);
  hand_over_measurements(recorder);
  const std::int64_t before = recorder.entries;
  note(recorder);
  return recorder.entries != before;
}

/// Spans one call of the program into MPI. The CPU time between such spans is its computing.
class Interception {
 public:
  /// A program may wait by repeating a poll, such as a test or a probe, or a call that can itself block, such as a
  /// one-sided read and its flush. Only the former is ever skimmed.
  enum class Kind : std::uint8_t { call, poll, blocking_poll };

  static constexpr bool is_quick = false;  // see SkimmedPoll

  explicit Interception(Kind kind = Kind::call);
  Interception(const Interception&) = delete;
  Interception& operator=(const Interception&) = delete;
  ~Interception();

  /// Writes the note, unless the call failed or came from inside MPI. Passes `status` on.
  template <typename Note>
  int record(int status, Note note) {
    if (recorder_ != nullptr && status == MPI_SUCCESS && write_note(*recorder_, note)) idle_ = false;
    return status;
  }

  /// As record(), for a test or a probe, which is only counted if it has found nothing.
  template <typename Note>
  int record_poll(int status, bool found, Note note) {
    if (found) return record(status, note);
    if (recorder_ != nullptr) this_thread.meter.count_failed_poll();
    return status;
  }

 private:
  Recorder* recorder_ = nullptr;
  bool idle_;  // a poll that has written nothing
};

/// The program's status, or one of our own if it wants none.
class StatusOf {
 public:
  explicit StatusOf(MPI_Status* wanted) : status_(wanted == MPI_STATUS_IGNORE ? &own_ : wanted) {}
  StatusOf(const StatusOf&) = delete;
  StatusOf& operator=(const StatusOf&) = delete;

  MPI_Status* get() const { return status_; }

 private:
  MPI_Status own_;  // a poll can't afford to clear it
  MPI_Status* status_;
};

std::int64_t bytes_of(std::int64_t count, MPI_Datatype type);
std::int64_t received_bytes(const MPI_Status& status);

}  // namespace ringside::record
