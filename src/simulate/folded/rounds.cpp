#include "simulate/folded/rounds.h"

#include <algorithm>
#include <numeric>

#include "simulate/folded/one_round.h"
#include "simulate/folded/round_plan.h"
#include "simulate/folded/sampling.h"

namespace ringside {
namespace {

constexpr double most_messages_in_round = 1 << 22;  // about 400 MB
/// The repeats after which members are taken to have found their rhythm, and over which it is then measured.
constexpr int settling_repeats = 8;

/// For each member, the most of `values` among those that it is linked to by the round's messages.
std::vector<double> most_among_linked(const OneRound& round, std::vector<double> values) {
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
  const std::vector<double> settled = most_among_linked(round, clocks);
  for (int repeat = 0; repeat < settling_repeats; ++repeat) clocks = round.clocks_after(clocks);
  clocks = most_among_linked(round, clocks);
  for (std::size_t at = 0; at < clocks.size(); ++at) clocks[at] = (clocks[at] - settled[at]) / settling_repeats;
  return clocks;
}

/// In a long repeat, members drift apart until they no longer use a shared link at the same moment. Only the exact
/// driver sees that, and a few repeats are enough for it.
double exact_period(const Machine& machine, const std::vector<Job>& jobs, std::int64_t number) {
  const auto seconds_of = [&](std::int64_t repeats) {
    std::vector<Job> short_jobs = jobs;
    for (std::size_t at = 0; at < jobs.size(); ++at) {
      short_jobs[at].schedule = [&, at](const Call& call, const Turn& turn, Step& step) {
        if (turn.number > 0 || !jobs[at].schedule(call, {turn.member, turn.lane, number}, step)) return false;
        step.repeat = repeats;
        return true;
      };
    }
    return simulate_exact(machine, short_jobs, {.tolerance = 1e-3}).seconds;
  };
  return (seconds_of(3 * settling_repeats) - seconds_of(settling_repeats)) / (2 * settling_repeats);
}

class RoundClocks {
 public:
  RoundClocks(const Machine& machine, const OneRound& round) : spent_(round.members().size()) {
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
    clocks_ = round.clocks_after(clocks_);
    if (times <= 1) return;
    const std::vector<double> periods = settled_periods(round);
    const double longest = *std::max_element(periods.begin(), periods.end());
    const double correction = longest_period && longest > 0 ? *longest_period / longest : 1;
    for (std::size_t at = 0; at < clocks_.size(); ++at) clocks_[at] += periods[at] * correction * (times - 1);
  }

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

  std::vector<double> clocks_;
  std::vector<Spent> spent_;
  std::vector<LinkUse> links_;
  double messages_ = 0;
};

}  // namespace

std::optional<Outcome> simulate_folded(const Machine& machine, const std::vector<Job>& jobs, double most_messages) {
  const RoundPlan plan = plan_rounds(machine, jobs);
  if (plan.messages > most_messages || plan.most_in_round > most_messages_in_round) return std::nullopt;
  OneRound round(machine, jobs, plan.samples_sends);
  RoundClocks clocks(machine, round);
  auto sweep = plan.sweeps.begin();
  // The plan looks at one member, and so it misses the rounds that only others tell apart.
  double work = 0;
  for (std::int64_t number = 0; work <= 2 * most_messages;) {
    if (sweep != plan.sweeps.end() && sweep->first == number) {
      for (const RoundSample& sample : sample_rounds(sweep->count, ends_followed)) {
        round.read(number + sample.number);
        clocks.run(round, sample.rounds);
      }
      number += sweep++->count;
      continue;
    }
    const std::int64_t repeat = round.read(number);
    if (repeat == 0) return clocks.outcome();
    const bool is_long = repeat > 4 * settling_repeats;
    clocks.run(round, static_cast<double>(repeat),
               is_long ? std::optional(exact_period(machine, jobs, number)) : std::nullopt);
    work += static_cast<double>(round.posts().size()) + static_cast<double>(round.members().size()) / 2;
    number += repeat;
  }
  return std::nullopt;
}

}  // namespace ringside
