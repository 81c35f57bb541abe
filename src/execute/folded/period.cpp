#include "execute/folded/period.h"

#include <algorithm>
#include <cmath>

#include "core/progress.h"
#include "execute/folded/one_host.h"
#include "schedules/round.h"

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
                          std::int64_t settling, std::int64_t rounds, int hosts) const {
  constexpr double tolerance = 1e-3;
  const std::optional<MessageGraph>& graph = graphs_.get(number, [&] {
    return hosts > 0 ? read_first_hosts(machine, excerpts, hosts) : read_folded_graph(machine, excerpts);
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
  constexpr std::int64_t rounds_of_few_hosts = 256;
  constexpr std::int64_t max_rounds = 341;
  constexpr std::int64_t max_messages = 800000;
  constexpr std::int64_t usual_messages = 1 << 19;
  const CollectivePlan& plan = plans.front();
  const auto tasks = static_cast<std::int64_t>(plans.size()) * plan.call.members * plan.lanes;
  const int hosts = hosts_that_show_drift(machine, plans);
  if (hosts == 0 && min_rounds * tasks > max_messages) return std::nullopt;
  std::int64_t rounds = std::min(
      sweep.count, std::clamp(usual_messages / tasks, hosts > 0 ? rounds_of_few_hosts : min_rounds, max_rounds));
  // Evenly spaced rounds, after some of them once more to settle. Each is moved a little, so that a member's partner
  // lies one place further on within its host, as in the whole sweep: delays spread by who meets whom.
  std::int64_t per_host = std::ranges::count(plan.endpoints, plan.endpoints.front());
  if (per_host > rounds) per_host = 1;
  rounds -= rounds % per_host;
  const std::int64_t settling = rounds / 4;
  const auto original = [=](std::int64_t number) {
    const std::int64_t even = (2 * (number % rounds) + 1) * sweep.count / (2 * rounds);
    const std::int64_t lowest = std::clamp<std::int64_t>(even - per_host / 2, 0, sweep.count - per_host);
    return sweep.first + lowest + modulo(number - lowest, static_cast<int>(per_host));
  };
  return per_round(machine, excerpts_of(plans, settling + rounds, false, original), sweep.first, settling, rounds,
                   hosts);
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
                            std::int64_t kept, const OnProgress& on_progress) {
  const std::int64_t all = shortest_long_repeat(graph);
  const std::int64_t fewer = kept / 3;
  const auto run = [&](std::int64_t repeats, double from, double to) {
    return run_message_graph(
        machine, graph, plans,
        {.skipped_repeats = all - repeats, .on_progress = progress_between(on_progress, from, to)});
  };
  constexpr double first_share = 0.7;  // of the time
  Outcome outcome = run(kept, 0, first_share);
  const Outcome shorter = run(fewer, first_share, 1);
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
