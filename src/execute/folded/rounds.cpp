// The folded run of MPI's algorithms. Each member has a clock, and each round advances all the clocks. Two shortcuts
// keep the work small: a round that repeats is solved once and multiplied, and of a long series of rounds that differ
// only in the distance to the partner (a sweep), only a sample is solved.
//
// A round is timed as though all its messages began together. That is wrong by as much as the members' clocks differ
// (their drift), so the drift is added up, and the caller learns whether it stayed small.

#include "execute/folded/rounds.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/cancel.h"
#include "execute/folded/one_round.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

constexpr double harmless_drift = 0.02;  // of the time

double latest_of(const std::vector<double>& clocks) { return *std::max_element(clocks.begin(), clocks.end()); }

/// For each member, one that stands for all that it is linked to by the round's messages.
std::vector<std::uint32_t> leaders_of_linked(const OneRound& round, std::size_t members) {
  std::vector<std::uint32_t> leaders(members);
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](std::uint32_t member) {
    while (leaders[member] != member) member = leaders[member] = leaders[leaders[member]];
    return member;
  };
  for (const FoldedRounds::Post& post : round.round.posts) leaders[leader_of(post.sender)] = leader_of(post.receiver);
  for (std::uint32_t at = 0; at < members; ++at) leaders[at] = leader_of(at);
  return leaders;
}

/// The time per repeat of each member, once it has fallen into step with the slowest that it depends on.
std::vector<double> settled_periods(OneRound& round, std::size_t members, int repeats = settling_repeats) {
  const std::vector<std::uint32_t> leaders = leaders_of_linked(round, members);
  std::vector<double> clocks(members);
  const auto latest_by_leader_after = [&](int count) {
    for (int repeat = 0; repeat < count; ++repeat) round.advance(clocks);
    std::vector<double> latest(members);
    for (std::size_t at = 0; at < members; ++at) latest[leaders[at]] = std::max(latest[leaders[at]], clocks[at]);
    return latest;
  };
  const std::vector<double> settled = latest_by_leader_after(settling_repeats);
  const std::vector<double> later = latest_by_leader_after(repeats);
  for (std::size_t at = 0; at < members; ++at) clocks[at] = (later[leaders[at]] - settled[leaders[at]]) / repeats;
  return clocks;
}

class RoundClocks {
 public:
  RoundClocks(const Machine& machine, const std::vector<CollectivePlan>& plans, const FoldedRounds& folded,
              const Periods& periods)
      : machine_(machine),
        plans_(plans),
        folded_(folded),
        periods_(periods),
        costs_(machine),
        bytes_(folded.sizes.bytes_in(plans)) {
    for (const EndpointId endpoint : folded.members) {
      clocks_.push_back(machine.messaging.call_overhead_seconds * overhead_factor(machine, endpoint));
      spent_.push_back({.overhead_seconds = clocks_.back()});
    }
  }

  void run(const FoldedRounds::Round& folded, bool shares_links = true) {
    throw_if_cancelled();
    OneRound round(machine_, folded, bytes_, costs_);
    if (!shares_links) round.ignore_sharing();
    count(round);
    drift_seconds_ += round.drift_seconds(clocks_);
    round.advance(clocks_);
    if (folded.times <= 1) return;
    drift_seconds_ += round.drift_seconds(clocks_) * (folded.times - 1);
    const std::vector<double> periods = settled_periods(round, clocks_.size());
    const double longest = latest_of(periods);
    const bool is_long = !folded.sweep && folded.times > long_repeat && longest > 0;
    const double correction = is_long ? longest_period(round) / longest : 1;
    for (std::size_t at = 0; at < clocks_.size(); ++at) clocks_[at] += periods[at] * correction * (folded.times - 1);
  }

  void begin_sweep() { before_sweep_ = {clocks_, busiest_seconds_, drift_seconds_}; }

  void end_sweep(const Sweep& sweep, bool measure_period) {
    const std::vector<double>& before = before_sweep_.clocks;
    const double in_step = latest_of(clocks_) - latest_of(before);
    const double busy = busiest_seconds_ - before_sweep_.busiest_seconds;
    // Drift can't shorten the sweep below the time that the busiest link needs for its bytes.
    const double drift = std::min(drift_seconds_ - before_sweep_.drift_seconds, in_step - busy);
    drift_seconds_ = before_sweep_.drift_seconds + drift;
    if (!measure_period || drift <= harmless_drift * in_step) return;
    const std::optional<double> period = periods_.of_sweep(machine_, plans_, sweep);
    if (!period) return;
    const double correction = std::max(busy, *period * static_cast<double>(sweep.count)) / in_step;
    for (std::size_t at = 0; at < clocks_.size(); ++at) clocks_[at] = std::lerp(before[at], clocks_[at], correction);
  }

  double min_seconds() const { return std::max(latest_of(clocks_), busiest_seconds_); }

  FoldedOutcome outcome() const {
    const auto last = std::max_element(clocks_.rbegin(), clocks_.rend()).base() - 1 - clocks_.begin();
    Outcome outcome{.seconds = clocks_[last],
                    .messages = static_cast<std::uint64_t>(messages_),
                    .steps = static_cast<std::int64_t>(spent_[last].steps),
                    .overhead_seconds = spent_[last].overhead_seconds,
                    .add_seconds = spent_[last].add_seconds};
    outcome.links.reserve(folded_.link_histories.size());
    for (const std::uint32_t history : folded_.link_histories) outcome.links.push_back({history_bytes_[history]});
    return {std::move(outcome), drift_seconds_ <= harmless_drift * clocks_[last]};
  }

 private:
  struct Spent {
    double steps = 0;
    double overhead_seconds = 0;
    double add_seconds = 0;
  };
  struct Mark {
    std::vector<double> clocks;
    double busiest_seconds = 0;
    double drift_seconds = 0;
  };

  /// Drift only changes how much the messages share their links. Where that sets no pace, it needn't be measured.
  double longest_period(OneRound& round) const {
    // Measuring it for this many classes would take seconds.
    constexpr std::size_t many_classes = 20000;
    const double harmless_sharing = clocks_.size() > many_classes ? 0.05 : 1e-3;
    OneRound alone = round;
    alone.ignore_sharing();
    const double shared = latest_of(settled_periods(round, clocks_.size(), 2 * settling_repeats));
    if (latest_of(settled_periods(alone, clocks_.size(), 2 * settling_repeats)) >= shared * (1 - harmless_sharing))
      return shared;
    return periods_.of_repeat(machine_, plans_, round.round.number);
  }

  void count(const OneRound& round) {
    const double times = round.round.times;
    for (const FoldedRounds::LinkHistory& history : round.round.histories) {
      history_bytes_.push_back(history_bytes_[history.earlier] + round.link_bytes[history.link] * times);
      const Link& link = machine_.links[round.round.links[history.link].example];
      if (!link.fatpipe) busiest_seconds_ = std::max(busiest_seconds_, history_bytes_.back() / link.bytes_per_second);
    }
    for (const FoldedRounds::MergedFlow& flow : round.round.flows) messages_ += flow.copies * times;
    constexpr double idle = -1;
    std::vector<double> posting_seconds(spent_.size(), idle);
    for (const FoldedRounds::Post& post : round.round.posts) {
      const OneRound::Kind& kind = round.kinds[post.kind];
      posting_seconds[post.sender] = std::max(posting_seconds[post.sender], kind.delay_seconds);
      posting_seconds[post.receiver] = std::max(posting_seconds[post.receiver], 0.0);
      spent_[post.receiver].overhead_seconds += kind.receiving_seconds * times;
      spent_[post.receiver].add_seconds += kind.adding_seconds * times;
    }
    for (std::size_t at = 0; at < spent_.size(); ++at) {
      if (posting_seconds[at] == idle) continue;
      spent_[at].steps += times;
      spent_[at].overhead_seconds += posting_seconds[at] * times;
    }
  }

  const Machine& machine_;
  const std::vector<CollectivePlan>& plans_;
  const FoldedRounds& folded_;
  const Periods& periods_;
  MpiCostModel costs_;
  std::vector<double> bytes_;  // by size
  std::vector<double> clocks_;
  std::vector<Spent> spent_;
  std::vector<double> history_bytes_ = {0};
  double busiest_seconds_ = 0;
  double messages_ = 0;
  double drift_seconds_ = 0;  // summed over the rounds; the time may be off by about as much
  Mark before_sweep_;
};

}  // namespace

FoldedOutcome simulate_folded(const Machine& machine, const std::vector<CollectivePlan>& plans,
                              const FoldedRounds& folded, const Periods& periods, bool measures_sweeps,
                              const std::function<void(double)>& on_progress) {
  RoundClocks clocks(machine, plans, folded, periods);
  double done = 0;
  // The samples of a sweep include its first round and its last.
  for (const FoldedRounds::Round& round : folded.rounds) {
    if (round.sweep && round.number == round.sweep->first) clocks.begin_sweep();
    clocks.run(round);
    if (round.sweep && round.number == round.sweep->first + round.sweep->count - 1)
      clocks.end_sweep(*round.sweep, measures_sweeps);
    if (on_progress) on_progress(++done / static_cast<double>(folded.rounds.size()));
  }
  return clocks.outcome();
}

double folded_min_seconds(const Machine& machine, const std::vector<CollectivePlan>& plans,
                          const FoldedRounds& folded) {
  const Periods never_measured;
  RoundClocks clocks(machine, plans, folded, never_measured);
  for (const FoldedRounds::Round& round : folded.rounds) clocks.run(round, false);
  return clocks.min_seconds();
}

}  // namespace ringside
