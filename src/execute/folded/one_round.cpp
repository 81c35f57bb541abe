// One round of an MPI algorithm, in the folded run. All members' sends are collected and timed as though they began
// together. Each member's clock is then advanced by the rules of the exact run: a message starts when its sender has
// posted it and, unless it is eager, its receiver is ready; the receiver handles its messages in the order of their
// arrival.

#include "execute/folded/one_round.h"

#include <algorithm>
#include <limits>

#include "execute/folded/round_sampling.h"
#include "execute/folded/sampling.h"
#include "libraries/mpi/overheads.h"

namespace ringside {

OneRound::OneRound(const Machine& machine, const std::vector<CollectivePlan>& plans, bool samples_sends)
    : machine_(machine), plans_(plans), samples_sends_(samples_sends), costs_(machine) {
  for (const CollectivePlan& plan : plans) {
    for (int lane = 0; lane < plan.lanes; ++lane) {
      for (const EndpointId endpoint : plan.endpoints) {
        members_.push_back({endpoint, overhead_factor(machine, endpoint)});
      }
    }
  }
}

std::int64_t OneRound::read(std::int64_t number) {
  std::int64_t repeat = 0;
  std::uint32_t at = 0;
  posts_.clear();
  for (const CollectivePlan& plan : plans_) {
    for (Turn turn{.number = number}; turn.lane < plan.lanes; ++turn.lane) {
      for (turn.member = 0; turn.member < static_cast<int>(plan.endpoints.size()); ++turn.member, ++at) {
        Member& member = members_[at];
        step_.clear();
        member.done = member.done || !plan.schedule(plan.call, turn, step_);
        if (member.done) {
          step_.clear();
        } else {
          repeat = repeat == 0 ? step_.repeat : std::min(repeat, step_.repeat);
        }
        post(plan, turn, at);
      }
    }
  }
  return repeat;
}

void OneRound::post(const CollectivePlan& plan, const Turn& turn, std::uint32_t at) {
  const Messaging& model = machine_.messaging;
  Member& member = members_[at];
  member.busy = !step_.transfers.empty();
  member.reduces = false;
  member.posting_seconds = 0;
  const std::size_t first = posts_.size();
  for (const Transfer& transfer : step_.transfers) {
    member.reduces = member.reduces || transfer.add;
    if (transfer.direction == Direction::receive) continue;
    const bool blocking = transfer.direction == Direction::blocking_send;
    member.posting_seconds += send_overhead_seconds(model, transfer.bytes, blocking) * member.slowdown;
    posts_.push_back({.sent = {message_of(plan, turn, transfer), 1, member.posting_seconds},
                      .sender = at,
                      .receiver = at - turn.member + transfer.peer,
                      .awaited = !is_buffered(model, transfer.bytes) || transfer.direction == Direction::awaited_send});
  }
  if (samples_sends_ && posts_.size() - first >= min_to_sample) keep_sample_from(first);
}

void OneRound::keep_sample_from(std::size_t first) {
  std::size_t kept = first;
  for (const RoundSample& sample : sample_rounds(static_cast<std::int64_t>(posts_.size() - first), ends_followed)) {
    posts_[kept] = posts_[first + sample.number];
    posts_[kept++].sent.copies = sample.rounds;
  }
  posts_.resize(kept);
}

std::vector<FoldedFlows::Load> OneRound::solve() {
  const auto traffic = [&](const auto& take) {
    for (const Post& post : posts_) take(post.sent);
  };
  std::vector<std::uint32_t> classes;
  const FoldedFlows flows(machine_, costs_, traffic, &classes);
  const FoldedFlows::Timing timing = flows.time(costs_);
  const Messaging& model = machine_.messaging;
  for (std::size_t at = 0; at < posts_.size(); ++at) {
    Post& post = posts_[at];
    post.seconds = timing.seconds[classes[at]];
    const Member& receiver = members_[post.receiver];
    const double bytes = post.sent.message.bytes;
    post.receiving_seconds = receive_overhead_seconds(model, bytes) * receiver.slowdown * post.sent.copies;
    if (receiver.reduces)
      post.adding_seconds = reduction_seconds(machine_, receiver.endpoint, bytes) * post.sent.copies;
  }
  return flows.loads();
}

double OneRound::start_of(const Post& post, const std::vector<double>& before) const {
  const bool eager = is_eager(machine_.messaging, post.sent.message.bytes);
  return std::max(before[post.sender] + post.sent.delay_seconds, eager ? 0 : before[post.receiver]);
}

double OneRound::drift_seconds(const std::vector<double>& before) const {
  double earliest = std::numeric_limits<double>::infinity();
  double latest = 0;
  for (const Post& post : posts_) {
    const double start = start_of(post, before) - post.sent.delay_seconds;
    earliest = std::min(earliest, start);
    latest = std::max(latest, start);
  }
  return std::max(0.0, latest - earliest);
}

std::vector<double> OneRound::clocks_after(const std::vector<double>& before) const {
  struct Arrival {
    double time;
    double handling_seconds;
    std::uint32_t receiver;
  };
  std::vector<Arrival> arrivals;
  arrivals.reserve(posts_.size());
  std::vector<double> after(before.size());
  for (std::size_t at = 0; at < before.size(); ++at) after[at] = before[at] + members_[at].posting_seconds;
  std::vector<double> handled = after;
  for (const Post& post : posts_) {
    const double end = start_of(post, before) + post.seconds;
    if (post.awaited) after[post.sender] = std::max(after[post.sender], end);
    arrivals.push_back({end, post.receiving_seconds + post.adding_seconds, post.receiver});
  }
  // A member handles its messages one after the other, in the order of their arrival.
  if (posts_.size() > members_.size()) {
    std::sort(arrivals.begin(), arrivals.end(), [](const Arrival& a, const Arrival& b) { return a.time < b.time; });
  }
  for (const Arrival& arrival : arrivals) {
    handled[arrival.receiver] = std::max(handled[arrival.receiver], arrival.time) + arrival.handling_seconds;
  }
  for (std::size_t at = 0; at < before.size(); ++at) after[at] = std::max(after[at], handled[at]);
  return after;
}

}  // namespace ringside
