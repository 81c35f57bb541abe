#pragma once

// A job's work and its dependencies, on one clock. A wait is never part of a node's duration: it comes out of the
// dependencies. So the graph can be run again with other durations, to see what a step would take then.

#include <cstdint>
#include <string>
#include <vector>

#include "analysis/statistics.h"
#include "analysis/training/matching.h"
#include "core/progress.h"

namespace ringside {

struct JobGraph {
  using Id = std::uint32_t;
  enum class Kind : std::uint8_t {
    host,       // the host's time between two points, such as launches
    operation,  // the same, inside an operator of a job on CPUs
    kernel,
    copy,
    foreign,   // a kernel of another library that holds waits for other ranks
    arrival,   // a rank begins a call; the next node is its transfer
    transfer,  // from the last member's arrival to this one's end
    join,      // the last member has arrived
  };
  struct Node {
    Kind kind = Kind::host;
    int trace = 0;
    int lane = 0;             // the stream or thread
    int step = -1;            // in `steps`
    std::uint32_t label = 0;  // in `labels`: the kernel, or the annotation around the host's work
    int call = -1;            // in `calls`
    std::int64_t begin = 0;   // nanoseconds, as measured
    std::int64_t end = 0;
    std::int64_t delay = 0;  // from the end of its dependencies to its beginning
    std::vector<Id> after;
  };
  struct Rank {
    int rank = 0;
    std::string file;
    std::vector<std::pair<Id, Id>> step_marks;  // the host's nodes that end where each step begins and ends
  };
  struct Call {
    OperationName operation;
    int group = -1;
    std::uint64_t total_bytes = 0;
    std::vector<Id> arrivals;
    bool is_matched = false;
  };

  std::vector<Node> nodes;
  std::vector<Id> order;  // each node after its dependencies
  std::vector<Rank> ranks;
  std::vector<std::int64_t> steps;  // the numbers of those that all traces have
  bool has_steps = true;            // otherwise each trace is taken as one step
  std::vector<std::string> labels = {""};
  std::vector<TracedGroup> groups;
  std::vector<Call> calls;

  /// Whether every member of the call has a trace in which it was found.
  bool is_complete(const Call& call) const {
    return call.group >= 0 && call.arrivals.size() == groups[call.group].ranks.size();
  }
};

/// The traces are of different ranks of one capture, ascending.
JobGraph job_graph_of(const std::vector<const RankTrace*>& traces, int job_ranks, const OnProgress& on_progress = {});

using Durations = std::vector<std::int64_t>;  // by node

/// When each node began and ended.
struct NodeTimes {
  std::vector<std::int64_t> begins;
  std::vector<std::int64_t> ends;
};

Durations measured_durations(const JobGraph& graph);
NodeTimes measured_times(const JobGraph& graph);
NodeTimes replayed_times(const JobGraph& graph, const Durations& durations);

/// Of each step, as the mean over the ranks. A step ends when the GPU has done what was launched in it.
std::vector<double> step_seconds(const JobGraph& graph, const NodeTimes& times);
double replayed_step_seconds(const JobGraph& graph, const Durations& durations);

}  // namespace ringside
