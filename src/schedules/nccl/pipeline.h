#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "schedules/nccl/layout.h"
#include "schedules/schedule.h"

namespace ringside {

/// How the data of one lane is cut up.
struct Slicing {
  std::int64_t chunks = 1;  // for a ring: passes, each of which takes one chunk from every member
  int slices = 1;           // messages per chunk
  double slice_bytes = 1;
};

/// An algorithm laid out on a group. Each lane is a pipeline: all its connections carry equally many equal messages.
struct Pipeline {
  /// A GPU's threads split into roles that work side by side, and each role is a member of the schedule: first one per
  /// GPU, then any others. This gives the GPU of each or, from the number of GPUs upwards, the switch of a node, and
  /// after those the network's.
  std::vector<int> places;
  std::function<Schedule(const Slicing&)> schedule;
};

/// The messages that a member handles in one step of a pipeline, or -1.
struct StepMessages {
  std::int64_t send = -1;
  std::int64_t receive = -1;
};

/// A member sends message m once it has received message m - lead: with a lead of 0 it passes on what it gets.
/// Sets the step's repeat, and returns false after the last step.
inline bool find_step_messages(std::int64_t number, std::int64_t messages, int lead, StepMessages& current,
                               Step& step) {
  const std::int64_t send = number - std::max(0, 1 - lead);
  const std::int64_t receive = number - std::max(0, lead - 1);
  current = {send < messages ? send : -1, receive < messages ? receive : -1};
  if (current.send >= 0 && current.receive >= 0) step.repeat = messages - std::max(send, receive);
  return std::min(send, receive) < messages;
}

/// Allreduce, allgather and reduce_scatter go round the ring; broadcast and reduce follow it from or to the root.
Pipeline nccl_ring(const NcclLayout& layout, Collective collective);
/// Allreduce. The members from the number of GPUs upwards pass the result down.
Pipeline nccl_tree(const NcclLayout& layout);
/// Allreduce in the nodes' switches. Their sums meet in a tree or, with `in_network`, in the network's switches. The
/// second role of each GPU gets the result.
Pipeline nccl_nvls(const NcclLayout& layout, bool in_network = false);

/// Allgather and reduce_scatter in one node's switch. A slice is of one member's block.
Pipeline nccl_nvls_blocks(const NcclLayout& layout, Collective collective);
/// Likewise in pat_steps() steps, among GPUs that each have a node to themselves.
Pipeline nccl_pat(const NcclLayout& layout, Collective collective);
int pat_steps(int members);

/// The GPUs of a node that fetch sums from its switch.
int nvls_heads(const NcclLayout& layout);

}  // namespace ringside
