#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "libraries/plan.h"

namespace ringside {

/// One thing that a rank does. It starts when the operation before it on its stream has ended, and all those in
/// `after`.
struct Operation {
  enum class Kind : std::uint8_t { compute, collective, send, receive, wait, flow };
  /// In place of a stream: the operation runs beside all others.
  static constexpr int no_stream = -1;

  Kind kind = Kind::wait;  // a wait does nothing but hold up its stream until `after` has ended
  int rank = 0;
  int stream = 0;                  // a rank's streams run side by side
  std::vector<std::size_t> after;  // places in Workload::operations, of any rank

  double seconds = 0;  // of computing, on a healthy host

  int group = 0;  // of a collective: a place in Workload::groups
  Call call;      // without counts; the executor fills in the members

  int peer = 0;  // the other rank of a send or a receive
  int tag = 0;
  double bytes = 0;  // of a send

  int flow = 0;  // a place in Workload::flows
};

/// A graph of operations. Jobs that share a machine are ranks that no group or message joins.
struct Workload {
  std::vector<EndpointId> hosts;         // by rank
  std::vector<std::vector<int>> groups;  // the rank of each member; each group is a communicator
  std::vector<Operation> operations;     // each stream's in its order
  /// Traffic that is folded already, for a rank that stands for many alike ones with all their groups.
  std::vector<FluidForm> flows;
  /// If false, a stream that falls idle takes the first of its operations whose dependencies have ended.
  bool streams_keep_order = true;
};

/// Adds a job in which each group makes the same call so many times, back to back, as a benchmark does. Its operations
/// are appended call by call.
void add_repeated_calls(Workload& workload, const Groups& groups, const Call& call, int calls);

}  // namespace ringside
