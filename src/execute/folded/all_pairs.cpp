// Times a step in which every member sends to every other, on any machine, without a flow for each message.
//
// Each link is taken by itself. pair_loads.h tells how many messages reach it in each slice of time, and they share it
// equally until they have passed. A message arrives when the last link of its route is done with it. That leaves out
// how links hold back each other's messages, which matters little: the link that ends the step has the most messages,
// and so is the one that holds them back. Last, a few receivers that are likely to finish late handle their messages in
// the order of their arrival, and the slowest of them gives the time.

#include "execute/folded/all_pairs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <set>
#include <utility>

#include "execute/folded/one_host.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/lower_bounds.h"
#include "libraries/mpi/overheads.h"
#include "schedules/round.h"

namespace ringside {
namespace {

/// Of the first member.
std::vector<AllPairsPhase> phases_of_plan(const CollectivePlan& plan) {
  const int others = plan.call.members - 1;
  std::vector<AllPairsPhase> phases;
  int sent = others;
  Turn turn;
  for (Step step; plan.schedule(plan.call, turn, step); turn.number += step.repeat, step.clear()) {
    if (step.transfers.empty()) continue;
    if (step.in_order || step.repeat > 1) return {};
    if (sent == others) {
      phases.push_back({.places = std::vector<int>(others + 1), .at_once = std::ssize(step.transfers) == 2 * others});
      sent = 0;
    }
    AllPairsPhase& phase = phases.back();
    for (const Transfer& transfer : step.transfers) {
      phase.adds = phase.adds || transfer.add;
      if (transfer.direction == Direction::receive) continue;
      if (transfer.direction != Direction::awaited_send || transfer.peer == 0 || phase.places[transfer.peer] != 0 ||
          (sent > 0 && transfer.bytes != phase.bytes))
        return {};
      phase.places[transfer.peer] = ++sent;
      phase.bytes = transfer.bytes;
    }
  }
  return sent == others ? phases : std::vector<AllPairsPhase>();
}

/// As charged to the links.
double wire_bytes_of(const Machine& machine, const AllPairsPhase& phase) {
  const double bytes = phase.bytes + machine.messaging.envelope_bytes;
  return bytes / machine.messaging.bandwidth_factor(bytes);
}

PairStarts starts_of(const Machine& machine, const AllPairsPhase& phase) {
  const Messaging& model = machine.messaging;
  return {.send_seconds = send_overhead_seconds(model, phase.bytes, false),
          .latency_factor = model.latency_factor(phase.bytes + model.envelope_bytes),
          .waits_for_slow_receivers = !machine.slow_hosts.empty() && !is_eager(model, phase.bytes),
          .places = phase.places};
}

class AllPairsStep {
 public:
  AllPairsStep(const Machine& machine, const AllPairsPhase& phase, const PairStarts& starts, const PairLoads& loads)
      : machine_(machine),
        phase_(phase),
        starts_(starts),
        loads_(loads),
        costs_(machine),
        wire_bytes_(wire_bytes_of(machine, phase)),
        handshake_seconds_(machine.messaging.extra_latency_seconds(phase.bytes)),
        ends_(machine.links.size()) {}

  void add_to(Outcome& outcome, const std::vector<CollectivePlan>& plans) {
    const std::set<EndpointId> receivers = late_receivers();
    Outcome last;
    std::set<EndpointId> done;
    for (const CollectivePlan& plan : plans) {
      for (int member = 0; member < plan.call.members; ++member) {
        if (!receivers.contains(plan.endpoints[member]) || !done.insert(plan.endpoints[member]).second) continue;
        if (const Outcome one = receive_all(plan, member); one.seconds > last.seconds) last = one;
      }
      outcome.messages += static_cast<std::uint64_t>(plan.call.members) * (plan.call.members - 1);
    }
    outcome.seconds += std::max(last.seconds, links_end_seconds_);
    outcome.overhead_seconds += last.overhead_seconds;
    outcome.add_seconds += last.add_seconds;
    ++outcome.steps;
    for (LinkId link = 0; link < outcome.links.size(); ++link)
      outcome.links[link].bytes += loads_.totals[link] * wire_bytes_;
  }

 private:
  using SliceEnds = std::vector<double>;

  double message_seconds(LinkId link) const {
    return machine_.links[link].fatpipe ? 0 : wire_bytes_ / machine_.links[link].bytes_per_second;
  }

  /// When the link is done with all its messages.
  double end_of(LinkId link) const {
    const Link& capacity = machine_.links[link];
    const double each = message_seconds(link);
    double end = 0;
    for (int slice = 0; slice < PairLoads::slices; ++slice) {
      const double messages = loads_.messages[link][slice];
      if (messages > 0) end = std::max(end, slice * loads_.slice_seconds) + messages * each;
    }
    return handshake_seconds_ + end + (capacity.fatpipe ? wire_bytes_ / capacity.bytes_per_second : 0);
  }

  /// When the messages of each slice have passed. They are of one size, and so they end in the order of their starts.
  const SliceEnds& slice_ends_of(LinkId link) {
    SliceEnds& ends = ends_[link];
    if (!ends.empty()) return ends;
    ends.resize(PairLoads::slices);
    const PairLoads::BySlice& messages = loads_.messages[link];
    // `served` is the link's time that a message would have had, had it been there from the start.
    std::array<double, PairLoads::slices> served_at_end{};
    double served = 0;
    double now = 0;
    double sharing = 0;
    for (int ended = 0, begun = 0; ended < PairLoads::slices;) {
      const double next_end = ended < begun ? now + (served_at_end[ended] - served) * sharing : HUGE_VAL;
      if (const double start = begun * loads_.slice_seconds; begun < PairLoads::slices && start < next_end) {
        if (ended < begun) served += (start - now) / sharing;
        now = start;
        served_at_end[begun] = served + message_seconds(link);
        sharing += messages[begun++];
      } else {
        now = next_end;
        served = served_at_end[ended];
        ends[ended] = handshake_seconds_ + now;
        sharing = std::max(0.0, sharing - messages[ended++]);
      }
    }
    return ends;
  }

  /// Those behind the links that end last, the slowest, and some others.
  std::set<EndpointId> late_receivers() {
    constexpr std::size_t behind_links = 6;
    std::vector<std::pair<double, LinkId>> links;
    for (LinkId link = 0; link < machine_.links.size(); ++link) {
      if (loads_.totals[link] > 0) links.emplace_back(end_of(link), link);
    }
    std::make_heap(links.begin(), links.end());
    if (!links.empty() && !machine_.links[links.front().second].fatpipe) links_end_seconds_ = links.front().first;
    std::set<EndpointId> receivers;
    for (; !links.empty() && receivers.size() < behind_links; links.pop_back()) {
      receivers.insert(loads_.main_receivers[links.front().second]);
      std::pop_heap(links.begin(), links.end());
    }
    receivers.insert(loads_.other_receivers.begin(), loads_.other_receivers.end());
    return receivers;
  }

  Outcome receive_all(const CollectivePlan& plan, int member) {
    const EndpointId host = plan.endpoints[member];
    std::vector<std::pair<double, int>> arrivals;  // each with its number of messages
    Flow flow;
    for (const MemberRun& run : member_runs(plan)) {
      const bool is_own = member >= run.first && member < run.first + run.count;
      if (is_own && run.count == 1) continue;
      // The member is the first on its host, and so the middle of its own run is another.
      const int offset = modulo(member - run.first - run.count / 2, plan.call.members);
      costs_.describe({run.host, host, 0, phase_.bytes}, flow);
      const double start = starts_.posted_seconds(machine_, run.host, host, offset) + flow.latency_seconds;
      const int slice = loads_.slice_of(start - handshake_seconds_);
      double end = start + flow_alone(machine_, flow).moving_seconds;
      for (const Hop& hop : flow.hops) end = std::max(end, slice_ends_of(hop.link)[slice]);
      arrivals.emplace_back(end, run.count - (is_own ? 1 : 0));
    }
    std::sort(arrivals.begin(), arrivals.end());
    const double others = plan.call.members - 1;
    const double slowdown = overhead_factor(machine_, host);
    const double receiving = receive_overhead_seconds(machine_.messaging, phase_.bytes) * slowdown;
    const double adding = phase_.adds ? reduction_seconds(machine_, host, phase_.bytes) : 0;
    double clock = others * starts_.send_seconds * slowdown;
    const double overhead_seconds = clock + others * receiving;
    for (const auto& [arrival, count] : arrivals) clock = std::max(clock, arrival) + count * (receiving + adding);
    return {.seconds = clock, .overhead_seconds = overhead_seconds, .add_seconds = others * adding};
  }

  const Machine& machine_;
  const AllPairsPhase& phase_;
  const PairStarts& starts_;
  const PairLoads& loads_;
  MpiCostModel costs_;
  double wire_bytes_;
  double handshake_seconds_;
  double links_end_seconds_ = 0;
  std::vector<SliceEnds> ends_;  // by link; empty until needed
};

}  // namespace

std::vector<AllPairsPhase> all_pairs_phases(const std::vector<CollectivePlan>& plans) {
  std::vector<AllPairsPhase> phases;
  const auto same_order = [](const AllPairsPhase& a, const AllPairsPhase& b) { return a.places == b.places; };
  for (const CollectivePlan& plan : plans) {
    if (plan.lanes > 1 || std::ssize(plan.endpoints) != plan.call.members) return {};
    std::vector<AllPairsPhase> own = phases_of_plan(plan);
    if (own.empty() || !is_same_for_all_members(plan)) return {};
    if (!phases.empty() && !std::ranges::equal(own, phases, same_order)) return {};
    phases = std::move(own);
  }
  return phases;
}

const PairLoads& AllPairs::loads_of(const std::vector<CollectivePlan>& plans, const PairStarts& starts,
                                    const OnProgress& on_progress) const {
  return loads_.get(starts, [&] { return count_pair_loads(machine_, plans, starts, on_progress); });
}

double AllPairs::busiest_link_seconds(const std::vector<CollectivePlan>& plans,
                                      const std::vector<AllPairsPhase>& phases) const {
  double bytes = 0;
  for (const AllPairsPhase& phase : phases) bytes += wire_bytes_of(machine_, phase);
  const PairLoads& loads = loads_of(plans, starts_of(machine_, phases.front()), {});
  double longest = 0;
  for (LinkId link = 0; link < machine_.links.size(); ++link) {
    if (loads.totals[link] > 0 && !machine_.links[link].fatpipe)
      longest = std::max(longest, loads.totals[link] * bytes / machine_.links[link].bytes_per_second);
  }
  return longest;
}

Outcome AllPairs::run(const std::vector<CollectivePlan>& plans, const std::vector<AllPairsPhase>& phases,
                      const OnProgress& on_progress) const {
  const double call_seconds = machine_.messaging.call_overhead_seconds;
  Outcome outcome{
      .seconds = call_seconds, .links = std::vector<LinkUse>(machine_.links.size()), .overhead_seconds = call_seconds};
  const auto count = static_cast<double>(phases.size());
  for (const AllPairsPhase& phase : phases) {
    const PairStarts starts = starts_of(machine_, phase);
    const auto done = static_cast<double>(outcome.steps);
    const PairLoads& loads = loads_of(plans, starts, progress_between(on_progress, done / count, (done + 1) / count));
    AllPairsStep(machine_, phase, starts, loads).add_to(outcome, plans);
  }
  return outcome;
}

}  // namespace ringside
