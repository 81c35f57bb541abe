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

#include "execute/folded/one_round.h"
#include "execute/folded/period.h"
#include "execute/folded/sampling.h"

namespace ringside {
namespace {

constexpr double max_folded_messages = 2e7;        // about ten seconds
constexpr double max_messages_in_round = 1 << 22;  // about 400 MB
constexpr double harmless_drift = 0.02;            // of the time

double latest_of(const std::vector<double>& clocks) { return *std::max_element(clocks.begin(), clocks.end()); }

/// For each member, the most of `values` among those that it is linked to by the round's messages.
std::vector<double> max_among_linked(const OneRound& round, std::vector<double> values) {
  std::vector<std::uint32_t> leaders(values.size());
  std::iota(leaders.begin(), leaders.end(), 0);
  const auto leader_of = [&](std::uint32_t member) {
    while (leaders[member] != member) member = leaders[member] = leaders[leaders[member]];
    return member;
  };
  for (const OneRound::Post& post : round.posts()) leaders[leader_of(post.sender)] = leader_of(post.receiver);
  for (std::uint32_t at = 0; at < values.size(); ++at)
    values[leader_of(at)] = std::max(values[leader_of(at)], values[at]);
  for (std::uint32_t at = 0; at < values.size(); ++at) values[at] = values[leader_of(at)];
  return values;
}

/// The time per repeat of each member, once it has fallen into step with the slowest that it depends on.
std::vector<double> settled_periods(const OneRound& round) {
  std::vector<double> clocks(round.members().size());
  for (int repeat = 0; repeat < settling_repeats; ++repeat) clocks = round.clocks_after(clocks);
  const std::vector<double> settled = max_among_linked(round, clocks);
  for (int repeat = 0; repeat < settling_repeats; ++repeat) clocks = round.clocks_after(clocks);
  clocks = max_among_linked(round, clocks);
  for (std::size_t at = 0; at < clocks.size(); ++at) clocks[at] = (clocks[at] - settled[at]) / settling_repeats;
  return clocks;
}

class RoundClocks {
 public:
  RoundClocks(const Machine& machine, const OneRound& round) : machine_(machine), spent_(round.members().size()) {
    links_.resize(machine.links.size());
    for (std::size_t at = 0; at < spent_.size(); ++at) {
      spent_[at].overhead_seconds = machine.messaging.call_overhead_seconds * round.members()[at].slowdown;
      clocks_.push_back(spent_[at].overhead_seconds);
    }
  }

  /// Does a round so many times. `longest_period` is that of its slowest members, where it is known better.
  void run(OneRound& round, double times, std::optional<double> longest_period = {}) {
    for (const FoldedFlows::Load& load : round.solve()) links_[load.link].bytes += load.bytes * times;
    count(round, times);
    drift_seconds_ += round.drift_seconds(clocks_);
    clocks_ = round.clocks_after(clocks_);
    if (times <= 1) return;
    drift_seconds_ += round.drift_seconds(clocks_) * (times - 1);
    const std::vector<double> periods = settled_periods(round);
    const double longest = *std::max_element(periods.begin(), periods.end());
    const double correction = longest_period && longest > 0 ? *longest_period / longest : 1;
    for (std::size_t at = 0; at < clocks_.size(); ++at) clocks_[at] += periods[at] * correction * (times - 1);
  }

  void run(OneRound& round, const std::vector<CollectivePlan>& plans, const Sweep& sweep, bool measure_period) {
    const std::vector<double> before = clocks_;
    const double busy_before = busiest_seconds();
    const double drift_before = drift_seconds_;
    for (const RoundSample& sample : sample_rounds(sweep.count, ends_followed)) {
      round.read(sweep.first + sample.number);
      run(round, sample.rounds);
    }
    const double in_step = latest_of(clocks_) - latest_of(before);
    const double busy = busiest_seconds() - busy_before;
    // Drift can't shorten the sweep below the time that the busiest link needs for its bytes.
    const double drift = std::min(drift_seconds_ - drift_before, in_step - busy);
    drift_seconds_ = drift_before + drift;
    if (!measure_period || drift <= harmless_drift * in_step) return;
    const std::optional<double> period = period_of_sweep(machine_, plans, sweep);
    if (!period) return;
    const double correction = std::max(busy, *period * static_cast<double>(sweep.count)) / in_step;
    for (std::size_t at = 0; at < clocks_.size(); ++at) clocks_[at] = std::lerp(before[at], clocks_[at], correction);
  }

  bool in_step() const { return drift_seconds_ <= harmless_drift * latest_of(clocks_); }

  Outcome outcome() const {
    const auto last = std::max_element(clocks_.rbegin(), clocks_.rend()).base() - 1 - clocks_.begin();
    return {.seconds = clocks_[last],
            .messages = static_cast<std::uint64_t>(messages_),
            .links = links_,
            .steps = static_cast<std::int64_t>(spent_[last].steps),
            .overhead_seconds = spent_[last].overhead_seconds,
            .add_seconds = spent_[last].add_seconds};
  }

 private:
  struct Spent {
    double steps = 0;
    double overhead_seconds = 0;
    double add_seconds = 0;
  };

  double busiest_seconds() const {
    double most = 0;
    for (std::size_t at = 0; at < links_.size(); ++at) {
      const Link& link = machine_.links[at];
      if (links_[at].bytes > 0 && !link.fatpipe) most = std::max(most, links_[at].bytes / link.bytes_per_second);
    }
    return most;
  }

  void count(const OneRound& round, double times) {
    for (std::size_t at = 0; at < spent_.size(); ++at) {
      spent_[at].steps += round.members()[at].busy ? times : 0;
      spent_[at].overhead_seconds += round.members()[at].posting_seconds * times;
    }
    for (const OneRound::Post& post : round.posts()) {
      messages_ += post.sent.copies * times;
      spent_[post.receiver].overhead_seconds += post.receiving_seconds * times;
      spent_[post.receiver].add_seconds += post.adding_seconds * times;
    }
  }

  const Machine& machine_;
  std::vector<double> clocks_;
  std::vector<Spent> spent_;
  std::vector<LinkUse> links_;
  double messages_ = 0;
  double drift_seconds_ = 0;  // summed over the rounds; the time may be off by about as much
};

}  // namespace

std::optional<FoldedOutcome> simulate_folded(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                             const RoundSampling& sampling, bool measures_sweeps) {
  if (sampling.messages > max_folded_messages || sampling.max_in_round > max_messages_in_round) return std::nullopt;
  OneRound round(machine, plans, sampling.samples_sends);
  RoundClocks clocks(machine, round);
  auto sweep = sampling.sweeps.begin();
  // The sampling looks at one member, and so it misses the rounds that only others tell apart.
  double work = 0;
  for (std::int64_t number = 0; work <= 2 * max_folded_messages;) {
    if (sweep != sampling.sweeps.end() && sweep->first == number) {
      clocks.run(round, plans, *sweep, measures_sweeps);
      number += sweep++->count;
      continue;
    }
    const std::int64_t repeat = round.read(number);
    if (repeat == 0) return FoldedOutcome{clocks.outcome(), clocks.in_step()};
    const bool is_long = repeat > long_repeat;
    clocks.run(round, static_cast<double>(repeat),
               is_long ? std::optional(period_of_repeat(machine, plans, number)) : std::nullopt);
    work += static_cast<double>(round.posts().size()) + static_cast<double>(round.members().size()) / 2;
    number += repeat;
  }
  return std::nullopt;
}

}  // namespace ringside
