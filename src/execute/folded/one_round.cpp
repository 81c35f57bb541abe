// One round of an MPI algorithm, in the folded run. Its sends are timed as though all members began it together. Each
// member's clock is then advanced by the rules of the exact run: a message starts when its sender has posted it and,
// unless it is eager, its receiver is ready; the receiver handles its messages in the order of their arrival.

#include "execute/folded/one_round.h"

#include <algorithm>
#include <limits>

#include "engine/network.h"
#include "execute/folded/flows.h"
#include "libraries/mpi/lower_bounds.h"
#include "libraries/mpi/overheads.h"

namespace ringside {

OneRound::OneRound(const Machine& machine, const FoldedRounds::Round& folded, const std::vector<double>& bytes,
                   CostModel& costs)
    : round(folded), link_bytes(folded.links.size()) {
  std::vector<Link> links;
  links.reserve(round.links.size());
  for (const FoldedFlows::LinkKind& link : round.links) links.push_back(merged_link(machine, link.example, link.count));
  Network network(links, {.tolerance = load_resolution});
  for (const FoldedRounds::MergedFlow& merged : round.flows) {
    Message message = merged.example;
    message.bytes = bytes[merged.size];
    Flow flow;
    costs.describe(message, flow);
    const MessageAlone alone = flow_alone(machine, flow);
    flow.hops = items_in(round.hops, merged.hops);
    flow.copies = merged.copies;
    flow.latency_seconds += merged.delay_seconds;
    for (const Hop& hop : flow.hops)
      link_bytes[hop.link] += flow.bytes * hop.share * flow.copies / round.links[hop.link].count;
    network.start(flow, alone_seconds_.size());
    alone_seconds_.push_back(alone.latency_seconds + alone.moving_seconds);
  }
  std::vector<double> ends(round.flows.size());
  for (auto ended = network.advance(); !ended.empty(); ended = network.advance()) {
    for (const Token flow : ended) ends[flow] = network.now();
  }

  const Messaging& model = machine.messaging;
  for (const FoldedRounds::Kind& kind : round.kinds) {
    const FoldedRounds::MergedFlow& flow = round.flows[kind.flow];
    const double size = bytes[flow.size];
    // On a merged link a late flow may use the links of those that have ended, which it can't reach.
    const double seconds = std::max(ends[kind.flow] - flow.delay_seconds, alone_seconds_[kind.flow]);
    kinds.push_back({flow.delay_seconds, seconds,
                     receive_overhead_seconds(model, size) * overhead_factor(machine, kind.receiver) * kind.copies,
                     kind.reduced ? reduction_seconds(machine, kind.receiver, size) * kind.copies : 0,
                     is_eager(model, size), kind.awaited || !is_buffered(model, size)});
  }
}

void OneRound::ignore_sharing() {
  for (std::size_t at = 0; at < kinds.size(); ++at) kinds[at].seconds = alone_seconds_[round.kinds[at].flow];
}

inline double OneRound::start_of(const FoldedRounds::Post& post, const std::vector<double>& before) const {
  const Kind& kind = kinds[post.kind];
  return std::max(before[post.sender] + kind.delay_seconds, kind.eager ? 0 : before[post.receiver]);
}

double OneRound::drift_seconds(const std::vector<double>& before) const {
  double earliest = std::numeric_limits<double>::infinity();
  double latest = 0;
  for (const FoldedRounds::Post& post : round.posts) {
    const double start = start_of(post, before) - kinds[post.kind].delay_seconds;
    earliest = std::min(earliest, start);
    latest = std::max(latest, start);
  }
  return std::max(0.0, latest - earliest);
}

void OneRound::advance(std::vector<double>& clocks) {
  arrivals_.resize(round.posts.size());
  handled_ = sent_ = clocks;
  Arrival* next = arrivals_.data();
  for (const FoldedRounds::Post& post : round.posts) {
    const Kind& kind = kinds[post.kind];
    const double end = start_of(post, clocks) + kind.seconds;
    handled_[post.sender] = std::max(handled_[post.sender], clocks[post.sender] + kind.delay_seconds);
    if (kind.awaited) sent_[post.sender] = std::max(sent_[post.sender], end);
    *next++ = {end, kind.receiving_seconds + kind.adding_seconds, post.receiver};
  }
  if (round.has_many_arrivals) {
    std::sort(arrivals_.begin(), arrivals_.end(), [](const Arrival& a, const Arrival& b) { return a.time < b.time; });
  }
  for (const Arrival& arrival : arrivals_) {
    handled_[arrival.receiver] = std::max(handled_[arrival.receiver], arrival.time) + arrival.handling_seconds;
  }
  for (std::size_t at = 0; at < clocks.size(); ++at) clocks[at] = std::max(sent_[at], handled_[at]);
}

}  // namespace ringside
