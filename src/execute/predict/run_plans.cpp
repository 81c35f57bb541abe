// Chooses how to simulate MPI's plans. A large job takes the first of these ways that is sound for it:
//
// 1. On a graph that holds one of each class of members: exactly if that leaves few messages, and else less finely.
// 2. By following one host, if all hosts are nearly alike.
// 3. Exactly with a pipeline cut short, and extrapolated.
// 4. Its rings apart from the rest, each on its own graph.
// 5. From the load of each link, if every member sends to every other at once.
// 6. Round by round, if the members stay in step. Long repeats and sweeps try this first, as it is far sooner.
// 7. Message by message, however long that takes; or, past a limit, round by round although the members drift.

#include "execute/predict/run_plans.h"

#include <algorithm>
#include <cmath>

#include "core/progress.h"
#include "execute/folded/rounds.h"
#include "execute/folded/sampling.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/overheads.h"

namespace ringside {
namespace {

/// Up to this many, nothing is sooner than following each.
constexpr double trivial_messages = 500;
/// Up to this many, an exact run takes a second or two.
constexpr double few_messages = 1e6;
/// Likewise a tenth of a second, for those who simulate many sizes while a person waits.
constexpr double few_rough_messages = 1e5;
/// Many flows at once that end at different times are the exact run's slowest case.
constexpr double few_dense_messages = 5e4;

/// Folding merges routes that differ in latency, which matters in a call that lasts only a few latencies.
bool is_ruled_by_latencies(const Machine& machine, double seconds) {
  constexpr double latencies = 50;
  const auto is_long = [&](const Level& level) { return latencies * level.latency_seconds > seconds; };
  return std::any_of(machine.shape.levels.begin(), machine.shape.levels.end(), is_long);
}

/// Whether nearly all messages lie in repeated rounds in which each member receives one. A ring draws its members into
/// step, and so drift changes its time by only some percent; that of a tree it can change by a quarter.
bool is_made_of_rings(const FoldedRounds& folded) {
  constexpr double nearly_all = 0.9;
  double all = 0;
  double in_rings = 0;
  for (const FoldedRounds::Round& round : folded.rounds) {
    for (const FoldedRounds::MergedFlow& flow : round.flows) {
      all += flow.copies * round.times;
      if (round.times > 1 && !round.sweep && !round.has_many_arrivals) in_rings += flow.copies * round.times;
    }
  }
  return in_rings >= nearly_all * all;
}

bool varies_among_hosts(const MessageGraph::Way& way) { return way.max_added_seconds != way.mean_added_seconds; }

class PlanRunner {
 public:
  using Result = std::optional<MethodOutcome>;

  PlanRunner(const Pattern& pattern, const std::vector<CollectivePlan>& plans, const RunOptions& options)
      : pattern_(pattern),
        machine_(pattern.machine),
        plans_(plans),
        options_(options),
        messages_(pattern.messages(plans)) {}

  Result run() const {
    const bool asked_to_fold = options_.method == "folded";
    if (options_.method == "exact" || (messages_ <= trivial_messages && !asked_to_fold)) return each_message();
    const RoundSampling& sampling = pattern_.sampling(plans_);
    const double few = sampling.dense ? few_dense_messages : options_.rough ? few_rough_messages : few_messages;
    if (!asked_to_fold && !options_.rough && !sampling.tolerates_drift && sampling.sweeps.empty() && !sampling.dense) {
      if (Result result = on_graph(few_dense_messages)) return result;
      if (Result result = messages_ > few_dense_messages ? by_one_host() : std::nullopt) return result;
      if (Result result = soon_on_graph()) return result;
      if (Result result = messages_ > few ? in_stages() : std::nullopt) return result;
    }
    if (messages_ <= few && !asked_to_fold) return exactly();
    if (Result result = messages_ > few && sampling.dense ? all_at_once() : std::nullopt) return result;
    // For these, a result that may be some percent off is better than a long wait, or than none.
    const bool is_long =
        sampling.sweeps.empty() ? messages_ > max_exact_messages : sampling.distinct_sends > max_graph_sends;
    return by_rounds_or_else(is_long || (messages_ > few && (sampling.dense || options_.rough)));
  }

 private:
  /// For members that each send to many in one step.
  Result all_at_once() const {
    if (Result result = by_link_loads(quick_pair_work_seconds)) return result;
    const RoundSampling& sampling = pattern_.sampling(plans_);
    const bool is_huge = !sampling.samples_sends && sampling.max_in_round > few_messages;
    Result result = is_huge ? by_one_host() : std::nullopt;
    return result ? result : by_link_loads(usual_pair_work_seconds);
  }

  Result by_rounds_or_else(bool last_resort) const {
    constexpr double reading = 0.7;  // of the time
    const auto rounds = pattern_.rounds(plans_, progress_between(options_.on_progress, 0, reading));
    if (!rounds) {
      constexpr double bearable_seconds = 60;
      if (Result result = soon_on_graph()) return result;
      if (Result result = by_link_loads(bearable_seconds)) return result;
      return messages_ > max_exact_messages ? by_one_host() : exactly();
    }
    FoldedOutcome folded = simulate_folded(machine_, plans_, *rounds, pattern_.periods, last_resort && !options_.rough,
                                           progress_between(options_.on_progress, reading, 1));
    if (!last_resort && !is_sound(folded)) {
      if (Result result = soon_on_graph()) return result;
      if (messages_ <= few_messages || !is_made_of_rings(*rounds)) return exactly();
    }
    return MethodOutcome{std::move(folded.outcome), "folded"};
  }

  bool is_sound(const FoldedOutcome& folded) const {
    const RoundSampling& sampling = pattern_.sampling(plans_);
    return (folded.in_step || sampling.tolerates_drift) &&
           !(sampling.dense && is_ruled_by_latencies(machine_, folded.outcome.seconds));
  }

  Result each_message() const {
    if (messages_ > max_exact_messages) return std::nullopt;
    const auto tell = [&](std::uint64_t started) {
      if (options_.on_progress) options_.on_progress(std::min(1.0, static_cast<double>(started) / (messages_ + 1)));
    };
    return MethodOutcome{simulate_exact(machine_, plans_, exact_tolerance, tell), "exact"};
  }

  Result exactly() const {
    Result result = on_graph(max_exact_messages);
    return result ? result : each_message();
  }

  /// A long run finds the links' shares less finely, and takes events as one that lie within a small part of a
  /// step. A sweep would amplify that, as its members drift.
  GraphRunOptions options_for(const MessageGraph& graph) const {
    constexpr double tolerance = 1e-3;
    constexpr double part_of_step = 2.5e-3;
    if (followed_messages(graph) <= few_dense_messages || !pattern_.sampling(plans_).sweeps.empty())
      return {.on_progress = options_.on_progress};
    MpiCostModel costs(machine_);
    const double least = std::max(critical_path(machine_, plans_.front(), costs).seconds(),
                                  pattern_.busiest_link_seconds(plans_, Senders::all));
    return {.tolerance = tolerance,
            .on_progress = options_.on_progress,
            .window_seconds = part_of_step * least / static_cast<double>(most_steps(graph))};
  }

  Result on_graph(double max_messages) const {
    const std::optional<MessageGraph>& graph = pattern_.graph(plans_);
    if (!graph || followed_messages(*graph) > max_messages) return std::nullopt;
    return run_graph(*graph, options_for(*graph));
  }

  /// A graph adds up the same times in another order. Where members compete for links, each step magnifies the
  /// difference in rounding, which after some hundred steps can reach percents.
  Result run_graph(const MessageGraph& graph, const GraphRunOptions& options) const {
    constexpr std::int64_t few_steps = 48;
    constexpr double cheap_messages = 1e4;
    const bool is_exact = options.tolerance == exact_tolerance && most_steps(graph) <= few_steps;
    if (!is_exact && !options_.rough && messages_ <= cheap_messages) return each_message();
    return MethodOutcome{run_message_graph(machine_, graph, plans_, options), is_exact ? "exact" : "folded"};
  }

  Result soon_on_graph() const {
    const bool has_sweeps = !pattern_.sampling(plans_).sweeps.empty();
    if (Result result = has_sweeps ? by_one_of_equal_hosts() : std::nullopt) return result;
    Result result = on_graph(has_sweeps ? max_graph_sends : few_messages);
    return result ? result : cut_short();
  }

  /// Under one switch, no host differs from another.
  Result by_one_of_equal_hosts() const {
    if (!loads_vary_smoothly(machine_)) return std::nullopt;
    const std::optional<MessageGraph>& graph = pattern_.one_host(plans_);
    if (!graph || std::ranges::any_of(graph->ways, varies_among_hosts)) return std::nullopt;
    return run_graph(*graph, {.on_progress = options_.on_progress});
  }

  Result cut_short() const {
    // A pipeline settles within a few segments, but gets more where they cost little.
    constexpr std::int64_t min_kept = 6;
    constexpr double cheap_messages = 5e4;
    const std::optional<MessageGraph>& graph = pattern_.graph(plans_);
    const std::int64_t repeats = graph ? shortest_long_repeat(*graph) : 0;
    if (repeats == 0) return std::nullopt;
    const double fixed = followed_messages(*graph, {.skipped_repeats = repeats});
    const double per_repeat = (followed_messages(*graph) - fixed) / static_cast<double>(repeats);
    const std::int64_t kept =
        std::clamp<std::int64_t>(std::llround(std::max(cheap_messages, fixed) / per_repeat), min_kept, repeats);
    if (fixed + per_repeat * static_cast<double>(kept) > 2 * few_messages) return std::nullopt;
    return MethodOutcome{extrapolate_repeats(machine_, *graph, plans_, kept, options_.on_progress), "folded"};
  }

  Result in_stages() const {
    const std::vector<GraphStage>& stages = pattern_.stages(plans_);
    if (stages.empty()) return std::nullopt;
    return MethodOutcome{run_stages(machine_, stages, plans_), "folded"};
  }

  Result by_link_loads(double max_work_seconds) const {
    if (!pattern_.sampling(plans_).dense) return std::nullopt;
    const std::vector<AllPairsPhase> phases = pattern_.pair_phases(plans_, max_work_seconds);
    if (phases.empty() || !std::ranges::all_of(phases, &AllPairsPhase::at_once)) return std::nullopt;
    return MethodOutcome{pattern_.all_pairs->run(plans_, phases, options_.on_progress), "folded"};
  }

  /// Gives the middle between the bounds that one host and the rounds set, unless they are far apart.
  Result by_one_host() const {
    constexpr double tight = 1.005;
    constexpr double too_loose = 1.1;
    const std::optional<MessageGraph>& graph = pattern_.one_host(plans_);
    if (!graph) return std::nullopt;
    GraphRunOptions options{.tolerance = pattern_.sampling(plans_).dense ? load_resolution : exact_tolerance,
                            .on_progress = options_.on_progress};
    Outcome outcome = run_message_graph(machine_, *graph, plans_, options);
    double least = outcome.seconds;
    options.longest_ways = true;
    double most = std::ranges::any_of(graph->ways, varies_among_hosts)
                      ? run_message_graph(machine_, *graph, plans_, options).seconds
                      : least;
    if (const auto rounds = most > tight * least ? pattern_.rounds(plans_, {}) : nullptr) {
      least = std::max(least, folded_min_seconds(machine_, plans_, *rounds));
      most = std::min(most, simulate_folded(machine_, plans_, *rounds, pattern_.periods, false).outcome.seconds);
    }
    if (most > too_loose * least) return std::nullopt;
    outcome.seconds = std::max(least, (least + most) / 2);
    return MethodOutcome{std::move(outcome), "folded"};
  }

  const Pattern& pattern_;
  const Machine& machine_;
  const std::vector<CollectivePlan>& plans_;
  const RunOptions& options_;
  double messages_;
};

}  // namespace

std::optional<MethodOutcome> run_plans(const Pattern& pattern, const std::vector<CollectivePlan>& plans,
                                       const RunOptions& options) {
  std::optional<MethodOutcome> result = PlanRunner(pattern, plans, options).run();
  if (const CollectivePlan& plan = plans.front(); result && plan.lanes > 1 && !plan.in_order) {
    result->outcome.seconds =
        std::max(result->outcome.seconds, min_reduction_seconds(pattern.machine, plan.endpoints.front(), plan.call));
  }
  return result;
}

std::optional<MethodOutcome> run_plans(const Machine& machine, const std::vector<CollectivePlan>& plans,
                                       const RunOptions& options) {
  return run_plans(Pattern(machine), plans, options);
}

}  // namespace ringside
