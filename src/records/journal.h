#pragma once

#include <cstdint>

#include "core/collective.h"

/// The journal is what the recorder writes while a rank runs, for `ringside record` to turn into a trace afterwards.
/// It is a series of entries, each followed by its 64-bit values, and it never outlives that command.
namespace ringside::journal {

constexpr std::int64_t version = 1;
/// Names the folder in which each rank writes RANK.journal.
constexpr const char* folder_variable = "RINGSIDE_RECORD_FOLDER";

/// Peers are ranks of the world. A request is a number from 1 up; 0 stands for a blocking call.
enum class Kind : std::uint8_t {
  start,         // version, rank, ranks
  communicator,  // its members; communicators are numbered by these entries, and the world is 0
  send,          // request, destination, tag, bytes
  ssend,         // likewise
  bsend,         // likewise
  receive,       // request, source, tag, bytes; a request's true source, tag and bytes come with its completion
  probe,         // source, tag
  collective,    // request, then the arguments of its trace line
  completion,    // for each request: the request, source, tag, bytes
  unrecorded,    // the number of calls, then the letters of the function's name
  end,           // elapsed nanoseconds, failed polls, whether several threads communicated
};

// In place of a completion's bytes.
constexpr std::int64_t cancelled = -1;
constexpr std::int64_t as_posted = -2;

struct Entry {
  std::int64_t compute_nanoseconds = 0;  // CPU time outside MPI since the entry before
  std::uint32_t communicator = 0;
  std::uint32_t values = 0;
  Kind kind = Kind::start;
  Collective collective = Collective::barrier;
};

}  // namespace ringside::journal
