// NCCL's rings. With N members and s bytes in a channel, each edge carries 2s(N - 1)/N for allreduce, s(N - 1)/N for
// allgather and reduce_scatter, and s for broadcast and reduce.

#include <memory>

#include "schedules/nccl/pipeline.h"

namespace ringside {
namespace {

struct NcclRing {
  std::vector<int> order;
  std::vector<int> place;  // of each member in that order
};

NcclRing ring_on_route(const NcclLayout& layout, int route) {
  NcclRing ring{.place = std::vector<int>(layout.members)};
  for (int node = 0; node < layout.node_count(); ++node) {
    std::vector<int> order = visiting_order(layout, node, route);
    if (runs_backwards(layout, node, route)) std::reverse(order.begin(), order.end());
    ring.order.insert(ring.order.end(), order.begin(), order.end());
  }
  for (int at = 0; at < layout.members; ++at) ring.place[ring.order[at]] = at;
  return ring;
}

int member_behind(const NcclRing& ring, int member, std::int64_t distance) {
  const auto size = static_cast<std::int64_t>(ring.order.size());
  std::int64_t at = ring.place[member] - distance;
  while (at < 0) at += size;
  return ring.order[at < size ? at : at - size];
}

/// Block b of a slice belongs to member b. All slices of a chunk are under way at once.
bool go_round(const NcclRing& ring, const Slicing& slicing, const Call& call, const Turn& turn, Step& step) {
  const std::int64_t others = call.members - 1;
  const std::int64_t hops = call.collective == Collective::allreduce ? 2 * others : others;
  StepMessages current;
  if (!find_step_messages(turn.number, slicing.chunks * hops * slicing.slices, slicing.slices, current, step))
    return false;
  const auto hop_of = [&](std::int64_t message) { return message / slicing.slices % hops; };
  const auto block_of = [&](std::int64_t message, int behind) -> Blocks {
    const std::int64_t pass = turn.lane * slicing.chunks + message / slicing.slices / hops;
    const std::int64_t distance = hop_of(message) + behind + (call.collective == Collective::reduce_scatter ? 1 : 0);
    const std::int64_t slice = pass * slicing.slices + message % slicing.slices;
    return {slice * call.members + member_behind(ring, turn.member, distance), 1};
  };
  if (current.send >= 0)
    step.send(member_behind(ring, turn.member, -1), slicing.slice_bytes, block_of(current.send, 0));
  if (current.receive >= 0) {
    step.receive(member_behind(ring, turn.member, 1), block_of(current.receive, 1));
    step.transfers.back().add = call.collective != Collective::allgather && hop_of(current.receive) < others;
  }
  return true;
}

bool follow_ring(const NcclRing& ring, const Slicing& slicing, const Call& call, const Turn& turn, Step& step) {
  const std::int64_t messages = slicing.chunks * slicing.slices;
  StepMessages current;
  if (!find_step_messages(turn.number, messages, 0, current, step)) return false;
  const bool reducing = call.collective == Collective::reduce;
  const int next = member_behind(ring, turn.member, -1);
  const int previous = member_behind(ring, turn.member, 1);
  if (current.send >= 0 && (reducing ? turn.member : next) != call.root) {
    step.send(next, slicing.slice_bytes, {turn.lane * messages + current.send, 1});
  }
  if (current.receive >= 0 && (reducing ? previous : turn.member) != call.root) {
    step.receive(previous, {turn.lane * messages + current.receive, 1});
    step.transfers.back().add = reducing;
  }
  return true;
}

}  // namespace

Pipeline nccl_ring(const NcclLayout& layout, Collective collective) {
  const auto rings = std::make_shared<std::vector<NcclRing>>();
  for (int route = 0, routes = layout.distinct_routes(); route < routes; ++route) {
    rings->push_back(ring_on_route(layout, route));
  }
  const bool rooted = collective == Collective::broadcast || collective == Collective::reduce;
  Pipeline pipeline;
  for (int member = 0; member < layout.members; ++member) pipeline.places.push_back(member);
  pipeline.schedule = [rings, fill = rooted ? follow_ring : go_round](const Slicing& slicing) -> Schedule {
    return [=](const Call& call, const Turn& turn, Step& step) {
      return fill((*rings)[turn.lane % rings->size()], slicing, call, turn, step);
    };
  };
  return pipeline;
}

}  // namespace ringside
