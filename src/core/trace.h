#pragma once

#include <cstdint>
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
  compute,      // amount: flops
  sleep,        // amount: seconds
  send,         // destination, tag, count, element_bytes
  isend,        // likewise
  recv,         // source, tag
  probe_recv,   // likewise, but polls until the message is there
  irecv,        // source, tag
  wait,         // source, destination, tag
  test,         // likewise
  wait_latest,  // the old dialects' wait and test, which apply to the newest pending request
  test_latest,
  waitall,
  sendrecv,    // destination, source, count, element_bytes
  collective,  // collective, root, count or counts, element_bytes, amount: flops computed afterwards
};

/// One line of a trace, whatever its dialect. Only what the rank sends is kept: receive sizes never affect time.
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
  std::vector<std::uint64_t> counts;  // elements per rank: alltoallv, scatterv and reduce_scatter
};

/// One rank's actions, packed into fewer bytes than their text.
class Program {
 public:
  /// Reads a program from its start. The program must outlive it.
  class Reader {
   public:
    explicit Reader(const Program& program);
    /// Overwrites `action` with the next one; false at the end.
    bool next(Action& action);
    std::size_t bytes_read() const { return at_ - begin_; }

   private:
    std::uint64_t take();

    const std::uint8_t* begin_;
    const std::uint8_t* at_;
    const std::uint8_t* end_;
    std::int64_t line_ = 0;
  };

  void append(const Action& action);
  std::size_t packed_bytes() const { return bytes_.size(); }

  std::uint32_t file = 0;  // an index into Trace::files

 private:
  void put(std::uint64_t number);

  std::vector<std::uint8_t> bytes_;
  std::int64_t line_ = 0;
};

struct Trace {
  std::vector<std::string> files;
  std::vector<Program> ranks;
};

/// A trace that runs on a machine, perhaps beside others.
struct Application {
  std::string name;
  Trace trace;
  double delay_flops = 0;  // computed by each rank before its trace begins
};

}  // namespace ringside
