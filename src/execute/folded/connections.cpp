#include "execute/folded/connections.h"

#include <bit>

namespace ringside {
namespace {

Signature shape_signature(const NcclCommunicator& communicator, const Message& message, const Route& route) {
  Digest digest;
  digest.add(communicator.crosses_network(message.source, message.destination) ? 1.0 : 2.0);
  digest.add(message.bytes);
  digest.add(route.latency_seconds);
  digest.add(communicator.slowdown(message.source, message.destination));
  for (const Hop& hop : route.hops) {
    digest.add(hop.share);
    digest.add(communicator.machine.links[hop.link].bytes_per_second);
    digest.add(static_cast<std::uint64_t>(communicator.link_kinds[hop.link]));
  }
  return digest.signature();
}

}  // namespace

LaneConnections::LaneConnections(const NcclCommunicator& communicator, NcclAlgorithm algorithm,
                                 const CollectivePlan& plan, std::size_t group_number, int lane_number)
    : group(group_number), lane(lane_number) {
  // Room that is never written costs next to nothing, unlike copying.
  constexpr std::size_t usual_hops = 4;
  connections.reserve(2 * plan.endpoints.size());
  links.reserve(usual_hops * plan.endpoints.size());
  ClassNumbers numbers;
  Route route;
  const auto add = [&](const Turn& turn, const Transfer& send) {
    const Message message = message_of(plan, turn, send);
    route.clear();
    communicator.route(algorithm, message, route);
    const Signature signature = shape_signature(communicator, message, route);
    const auto [shape, is_new] = numbers.number_of(signature);
    if (is_new) shapes.push_back({signature, send.bytes, {}});
    for (const Hop& hop : route.hops) {
      links.push_back(hop.link);
      if (is_new) shapes.back().shares.push_back(hop.share);
    }
    append(connections, {turn.member, send.peer, shape});
  };
  Step step;
  for (int member = 0; member < std::ssize(plan.endpoints); ++member) {
    const std::size_t before = connections.size();
    for (Turn turn{member, lane}; connections.size() == before; turn.number += step.repeat) {
      step.clear();
      if (!plan.schedule(plan.call, turn, step)) break;
      for (const Transfer& transfer : step.transfers) {
        if (transfer.direction != Direction::receive) add(turn, transfer);
      }
    }
  }
}

}  // namespace ringside
