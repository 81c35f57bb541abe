#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "libraries/cost_model.h"
#include "schedules/schedule.h"

namespace ringside {

/// The groups that run a collective at once: the host of each member of each. All have the same size.
using Groups = std::vector<std::vector<EndpointId>>;

/// A member of a chain.
struct ChainStop {
  int member = 0;
  double lag_seconds = 0;    // after the chain's head, at which the first data reaches it
  double queue_seconds = 0;  // to pass on all its messages but the last
  double last_seconds = 0;   // to pass on the last
};

struct PhasedCall;

/// A call without its messages: a fill time, and then one long flow over all the links that the call loads. Alone it
/// takes the folded time. Beside other traffic the engine slows the flow, as it would slow the call's connections.
struct FluidForm {
  double fill_seconds = 0;    // start-up and latencies, which other traffic doesn't stretch
  double stream_seconds = 0;  // of the flow, when it has the links to itself
  double bytes = 0;           // that one connection carries
  double weight = 1;          // of one connection
  std::vector<Hop> hops;      // each link carries its share times `bytes`
  double messages = 0;        // that the flow stands for
  /// Of a broadcast or a reduce, the orders in which its channels pass the data on. A member then waits only for
  /// those before it. Without chains, all members start and end together.
  std::vector<std::vector<ChainStop>> chains;
  /// If set, these run in place of the one flow as soon as other traffic meets the call, from the end of its start-up.
  std::shared_ptr<const PhasedCall> phased;
};

/// How a library carries out one group's call.
struct CollectivePlan {
  Schedule schedule;
  Call call;
  int lanes = 1;
  /// The host of each member, and then of each further role in the schedule: a switch, or more threads on a GPU.
  std::vector<EndpointId> endpoints;
  std::string_view algorithm;
  std::shared_ptr<CostModel> costs;  // of its messages; MPI's plans get theirs from the executor
  double startup_seconds = 0;        // before a member's first message
  double launch_seconds = 0;         // the host's work. It overlaps the call, so it is the least that a call takes
  bool in_order = false;             // a member starts the call only when its last one on the communicator has ended
  std::optional<FluidForm> fluid;    // if set, it runs in place of the schedule
};

inline Message message_of(const CollectivePlan& plan, const Turn& turn, const Transfer& send) {
  return {plan.endpoints[turn.member], plan.endpoints[send.peer], static_cast<std::uint32_t>(turn.lane), send.bytes};
}

struct AlgorithmOption {
  std::string algorithm;
  std::string why_unavailable;  // empty if it can run on these groups
};

/// Throws an InputError that gives the reason and the other choices, if `algorithm` is among those that can't run.
void check_available(const std::string& algorithm, const std::vector<AlgorithmOption>& options);

}  // namespace ringside
