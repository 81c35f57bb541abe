#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/collective.h"
#include "core/error.h"

namespace ringside {

// The special peers and tags of SimGrid's traces.
constexpr int any_source = -555;
constexpr int any_tag = -444;
constexpr int no_peer = -666;

enum class Verb : std::uint8_t {
  init,
  compute,  // amount: flops
  sleep,    // amount: seconds
  send,     // destination, tag, count, element_bytes
  isend,    // likewise
  ssend,    // likewise, but completes only when the message has been received
  issend,
  bsend,  // likewise, but completes at once
  ibsend,
  recv,        // source, tag, amount: the bytes of its buffer, or 0 if they are unknown
  probe_recv,  // likewise, but polls until the message is there
  irecv,       // as recv
  probe_irecv,
  probe,        // source, tag: blocks until such a message has been sent
  wait,         // source, destination, tag
  test,         // likewise
  wait_latest,  // the old dialects' wait and test, which apply to the newest pending request
  test_latest,
  waitall,
  wait_collective,
  sendrecv,    // destination, source, count, element_bytes, amount as for recv
  collective,  // collective, root, count or counts, element_bytes, amount: flops computed afterwards
};

/// One line of a trace, whatever its dialect. Receive sizes never affect time, and those of collectives are not kept.
struct Action {
  Verb verb = Verb::init;
  std::int64_t line = 0;
  int source = 0;
  int destination = 0;
  int tag = 0;
  Collective collective = Collective::barrier;
  int root = 0;
  std::uint64_t count = 0;  // elements in the message, or in this rank's block
  std::uint32_t element_bytes = 0;
  double amount = 0;
  std::uint32_t communicator = 0;     // 0 is the world, and 1 the first of Trace::communicators
  int member = 0;                     // the rank's place in it, unless it is the world
  std::uint32_t skip = 0;             // a wait passes over this many older requests that would fit
  bool in_background = false;         // a non-blocking collective
  std::vector<std::uint64_t> counts;  // elements per rank: alltoallv, scatterv and reduce_scatter
};

/// An action but for its line, in the form that programs keep.
class PackedAction {
 public:
  void pack(const Action& action);

 private:
  friend class Program;
  /// There are never fewer, so that most actions can be copied in one step.
  static constexpr std::size_t min_bytes = 32;

  std::vector<std::uint8_t> bytes_;
  std::size_t size_ = 0;  // of those
};

/// One rank's actions, packed into fewer bytes than their text.
class Program {
 public:
  /// Reads a program from its start. The program must outlive it.
  class Reader {
   public:
    explicit Reader(const Program& program) : program_(&program) {}
    /// Overwrites `action` with the next one; false at the end.
    bool next(Action& action);
    void prefetch() const { __builtin_prefetch(at_); }
    std::size_t bytes_read() const { return bytes_to_end_ - (end_ - at_); }

   private:
    const Program* program_;
    std::size_t next_block_ = 0;
    const std::uint8_t* at_ = nullptr;
    const std::uint8_t* end_ = nullptr;  // of the current block
    std::size_t bytes_to_end_ = 0;
    std::int64_t line_ = 0;
  };

  void append(const PackedAction& action, std::int64_t line);
  std::size_t packed_bytes() const { return packed_bytes_; }
  std::int64_t last_line() const { return line_; }

  std::uint32_t file = 0;  // an index into Trace::files

 private:
  /// Blocks are never moved, so a long program doesn't need twice its size while it grows.
  struct Block {
    std::unique_ptr<std::uint8_t[]> bytes;
    std::size_t size = 0;
    std::size_t capacity = 0;
  };

  std::uint8_t* room_for(std::size_t bytes);

  std::vector<Block> blocks_;
  std::size_t packed_bytes_ = 0;
  std::int64_t line_ = 0;
};

struct TraceCommunicator {
  std::string name;
  std::vector<int> ranks;  // by member
};

struct Trace {
  std::vector<std::string> files;
  std::vector<Program> ranks;
  std::vector<TraceCommunicator> communicators;
  bool cpu_time = false;  // its flops are recorded nanoseconds
};

/// A trace that runs on a machine, perhaps beside others.
struct Application {
  std::string name;
  Trace trace;
  double delay_flops = 0;  // computed by each rank before its trace begins
};

}  // namespace ringside
