#pragma once

// The wait-for graph of a hung job, from its flight-recorder dumps. A host queues calls ahead of its GPU, so a hung
// rank has many unfinished ones. It is blocked in the oldest, and is said to "stand at" that call. The call waits for
// each member of its group that stands at another call, or at none.

#include <cstdint>
#include <string>
#include <vector>

#include "records/timeline.h"

namespace ringside {

struct WaitGraph {
  struct Group {
    std::string words;  // "group 35 (TENSOR_MODEL_PARALLEL_GROUP)"
    std::vector<int> members;
    bool is_listed = true;  // otherwise its members are only those that were seen to use it
  };
  struct Rank {
    const RankDump* dump = nullptr;  // null if it has none that can be read
    std::vector<int> groups;         // the job's number for each of the dump's groups
    int unfinished = -1;             // its oldest unfinished call, in the dump
    int stands_at = -1;              // in `calls`
  };
  /// A collective in which ranks stand, or one rank's send, receive or batch of them. The lists are ascending.
  struct Call {
    int group = 0;
    std::uint32_t sequence = 0;
    bool is_collective = true;
    std::vector<int> present;
    std::vector<int> absent;   // they stand elsewhere, or have nothing unfinished
    std::vector<int> missing;  // they have no dump
    std::vector<int> passed;   // they have finished it
    std::vector<int> started;  // their GPUs are known to have begun it, or its counterpart
  };

  std::vector<Group> groups;
  std::vector<Rank> ranks;
  std::vector<Call> calls;

  /// "allreduce number 7 of group 3", "a send to rank 4".
  std::string call_in_words(int rank, int index) const;
  /// The global rank at the other end of a send or a receive; -1 if it is unknown.
  int peer_of(int rank, const RankDump::Call& call) const;
};

/// The dumps are of different ranks, all below `job_ranks`, and must outlive the graph.
WaitGraph wait_graph_of(const std::vector<const RankDump*>& dumps, int job_ranks);

/// By rank, whether it waits for one of these ranks, directly or through others.
std::vector<bool> ranks_waiting_for(const WaitGraph& graph, const std::vector<int>& ranks);
/// Those that wait for each other in a circle, leaving out the `explained`.
std::vector<int> ranks_in_cycles(const WaitGraph& graph, const std::vector<bool>& explained);

}  // namespace ringside
