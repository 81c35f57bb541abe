#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "records/timeline.h"

namespace ringside {

struct TracedGroup {
  std::string name;  // empty where the traces name none, and the whole job is assumed
  std::string description;
  std::vector<int> ranks;  // a sender and its receiver are a group of their own, in that order
  bool is_pair = false;
};

/// One collective, or one send with its receive, in the traces of those that took part.
struct MatchedCall {
  struct Member {
    int trace = 0;
    std::uint32_t event = 0;
  };
  OperationName operation;
  int group = -1;  // -1 if even that is unknown, as for a batch of sends
  std::uint64_t total_bytes = 0;
  std::vector<Member> members;
  bool is_matched = false;  // it was found in the trace of each member that has one
};

struct Matching {
  std::vector<TracedGroup> groups;
  std::vector<MatchedCall> calls;    // every call of every trace is in one
  std::vector<std::int64_t> clocks;  // by trace: the nanoseconds by which its clock is ahead
};

/// The traces are of different ranks of one capture, ascending.
Matching match_calls(const std::vector<const RankTrace*>& traces, int job_ranks);

}  // namespace ringside
