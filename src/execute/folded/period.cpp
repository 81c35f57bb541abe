#include "execute/folded/period.h"

#include <algorithm>
#include <cmath>

namespace ringside {
namespace {

/// `count` rounds of the plans, which must outlive them. `original` gives the number that each has there.
std::vector<CollectivePlan> excerpts_of(const std::vector<CollectivePlan>& plans, std::int64_t count, bool all_alike,
                                        const std::function<std::int64_t(std::int64_t)>& original) {
  std::vector<CollectivePlan> excerpts = plans;
  for (std::size_t at = 0; at < plans.size(); ++at) {
    excerpts[at].schedule = [=, &whole = plans[at].schedule](const Call& call, const Turn& turn, Step& step) {
      if (turn.number >= count || !whole(call, {turn.member, turn.lane, original(turn.number)}, step)) return false;
      step.repeat = all_alike ? count - turn.number : 1;
      return true;
    };
  }
  return excerpts;
}

}  // namespace

double Periods::per_round(const Machine& machine, const std::vector<CollectivePlan>& excerpts, std::int64_t number,
                          std::int64_t settling, std::int64_t rounds) const {
  constexpr double tolerance = 1e-3;
  const std::optional<MessageGraph>& graph = graphs_.get(number, [&] {
    std::optional<MessageGraph> whole = read_message_graph(machine, excerpts);
    return whole ? std::optional(fold_alike(machine, std::move(*whole))) : std::nullopt;
  });
  const auto seconds_of = [&](std::int64_t count) {
    if (graph) return run_message_graph(machine, *graph, excerpts, {tolerance, count}).seconds;
    return simulate_exact(machine, excerpts_of(excerpts, count, false, std::identity()), tolerance).seconds;
  };
  return (seconds_of(settling + rounds) - seconds_of(settling)) / static_cast<double>(rounds);
}

double Periods::of_repeat(const Machine& machine, const std::vector<CollectivePlan>& plans, std::int64_t number) const {
  constexpr int rounds = 2 * settling_repeats;
  const auto original = [=](std::int64_t /*repeat*/) { return number; };
  return per_round(machine, excerpts_of(plans, settling_repeats + rounds, true, original), number, settling_repeats,
                   rounds);
}

std::optional<double> Periods::of_sweep(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                        const Sweep& sweep) const {
  // Fewer rounds than these leave the members too little time to drift.
  constexpr std::int64_t min_rounds = 96;
  constexpr std::int64_t max_rounds = 341;
  constexpr std::int64_t max_messages = 800000;
  const auto tasks = static_cast<std::int64_t>(plans.size()) * plans.front().call.members * plans.front().lanes;
  const std::int64_t rounds = std::min({sweep.count, max_rounds, max_messages / tasks});
  if (rounds < min_rounds) return std::nullopt;
  // Evenly spaced rounds, after some of them once more to settle.
  const std::int64_t settling = rounds / 4;
  const auto original = [=](std::int64_t number) {
    return sweep.first + (2 * (number % rounds) + 1) * sweep.count / (2 * rounds);
  };
  return per_round(machine, excerpts_of(plans, settling + rounds, false, original), sweep.first, settling, rounds);
}

std::int64_t shortest_long_repeat(const MessageGraph& graph) {
  std::int64_t shortest = 0;
  std::vector<int> balances(graph.connections.size());
  for (const MessageGraph::BusyStep& step : graph.steps) {
    if (step.repeat <= long_repeat) continue;
    shortest = shortest == 0 ? step.repeat : std::min(shortest, step.repeat);
    for (const MessageGraph::Post& post : items_in(graph.posts, step.posts))
      balances[post.connection] += post.is_send() ? 1 : -1;
  }
  return std::count(balances.begin(), balances.end(), 0) == std::ssize(balances) ? shortest : 0;
}

Outcome extrapolate_repeats(const Machine& machine, const MessageGraph& graph, const std::vector<CollectivePlan>& plans,
                            std::int64_t kept, const std::function<void(double)>& on_progress) {
  const std::int64_t all = shortest_long_repeat(graph);
  const std::int64_t fewer = kept / 3;
  Outcome outcome =
      run_message_graph(machine, graph, plans, {.skipped_repeats = all - kept, .on_progress = on_progress});
  const Outcome shorter = run_message_graph(machine, graph, plans, {.skipped_repeats = all - fewer});
  const double stretch = static_cast<double>(all - fewer) / static_cast<double>(kept - fewer);
  const auto extend = [&]<typename Number>(Number from, Number& to) {
    const double extended = std::lerp(static_cast<double>(from), static_cast<double>(to), stretch);
    to = std::max(to, static_cast<Number>(std::max(0.0, extended)));
  };
  extend(shorter.seconds, outcome.seconds);
  extend(shorter.messages, outcome.messages);
  extend(shorter.steps, outcome.steps);
  extend(shorter.overhead_seconds, outcome.overhead_seconds);
  extend(shorter.add_seconds, outcome.add_seconds);
  for (std::size_t link = 0; link < outcome.links.size(); ++link) {
    double& bytes = outcome.links[link].bytes;
    extend(shorter.links[link].bytes, bytes);
    if (bytes > 0 && !machine.links[link].fatpipe)
      outcome.seconds = std::max(outcome.seconds, bytes / machine.links[link].bytes_per_second);
  }
  return outcome;
}

}  // namespace ringside
