// Channels on different routes reach a GPU at different times, some hops apart. So the messages at either end of a call
// share its NVLink with only some of the other routes, and just those in the middle of a long call with all of them.

#include "execute/folded/chains.h"

#include <algorithm>

#include "execute/folded/pipelines.h"

namespace ringside {

Chains::Chains(const NcclCommunicator& communicator, const Lanes& lanes, const ConnectionLoads& loads)
    : communicator_(communicator), loads_(loads) {
  const std::vector<EndpointId>& hosts = communicator.groups.front();
  ClassNumbers numbers;
  for (const LaneConnections* lane : lanes) {
    std::vector<Stop> next(hosts.size());  // by sender: its receiver, and the kind of that connection
    std::vector<bool> receives(hosts.size());
    lane->for_each([&](const LaneConnections::Connection& one, const auto& shape, std::span<const LinkId> links) {
      const auto [kind, is_new] = numbers.number_of(loads.digest_of(shape, links));
      if (is_new) examples_.push_back({hosts[one.sender], hosts[one.receiver], static_cast<std::uint32_t>(lane->lane)});
      next[one.sender] = {one.receiver, kind};
      receives[one.receiver] = true;
    });
    const auto head = static_cast<int>(std::find(receives.begin(), receives.end(), false) - receives.begin());
    std::vector<Stop>& chain = chains_.emplace_back(1, Stop{head, next[head].kind});
    while (chain.back().kind != no_index) {
      const int member = next[chain.back().member].member;
      chain.push_back({member, next[member].kind});
    }
  }
}

std::vector<std::vector<ChainStop>> Chains::timed(NcclChoice choice, const NcclChunking& chunking) const {
  FixedShareCosts in_middle(communicator_, loads_, choice, chunking);
  FixedShareCosts at_ends(communicator_, loads_, choice, chunking);
  at_ends.meet_some_of_other_routes(static_cast<int>(chains_.size()));
  const auto queued = static_cast<double>(chunking.slicing.chunks * chunking.slicing.slices - 1);
  // Two places among a node's GPUs are a third of them apart on average, and that holds for each end.
  const double near_ends = std::min(queued, 2.0 * communicator_.layout().gpus_per_node() / 3);
  std::vector<ChainStop> by_kind;  // with the lag that it adds
  for (Message message : examples_) {
    message.bytes = chunking.slicing.slice_bytes;
    Flow flow;
    in_middle.describe(message, flow);
    const double hold_seconds = times_of(flow).hold_seconds;
    at_ends.describe(message, flow);
    const MessageTimes end = times_of(flow);
    by_kind.push_back({.lag_seconds = end.arrival_seconds,
                       .queue_seconds = near_ends * end.hold_seconds + (queued - near_ends) * hold_seconds,
                       .last_seconds = flow.latency_seconds + flow.bytes / flow.max_bytes_per_second});
  }
  std::vector<std::vector<ChainStop>> timed;
  for (const std::vector<Stop>& chain : chains_) {
    std::vector<ChainStop>& stops = timed.emplace_back();
    stops.reserve(chain.size());
    double lag = 0;
    for (const Stop& stop : chain) {
      const ChainStop own = stop.kind == no_index ? ChainStop{} : by_kind[stop.kind];
      stops.push_back({stop.member, lag, own.queue_seconds, own.last_seconds});
      lag += own.lag_seconds;
    }
  }
  return timed;
}

}  // namespace ringside
