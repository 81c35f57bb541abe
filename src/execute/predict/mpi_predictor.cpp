// Times one MPI call, from a common start until the last member is done. Unless the user names an algorithm, the
// fastest in the machine's library is taken. Simulating them all would be slow, so the search is branch and bound:
// candidates are tried in the order of a cheap lower bound, and the search ends once no bound is below the best time
// found.

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "core/text.h"
#include "execute/bottleneck.h"
#include "execute/folded/rounds.h"
#include "execute/predict/predictor.h"
#include "execute/predict/run_plans.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/placed_group.h"

namespace ringside {
namespace {

/// Times closer than this are equal, and the earlier algorithm in the catalogue wins.
constexpr double tie_margin = 1e-9;

/// Seconds of simulation are spent only on what might win by a tenth.
constexpr double costly_handicap = 1.1;

/// A prediction gives every member a block of the same size.
Collective with_equal_blocks(Collective collective) {
  using enum Collective;
  if (collective == allgatherv) return allgather;
  if (collective == alltoallv) return alltoall;
  if (collective == gatherv) return gather;
  return collective == scatterv ? scatter : collective;
}

/// The plans' calls so many times in a row. All members of a lane have the same number of steps in one call.
std::vector<CollectivePlan> repeated_calls(std::vector<CollectivePlan> plans, int calls) {
  for (CollectivePlan& plan : plans) {
    std::vector<std::int64_t> lengths;
    for (Turn turn; turn.lane < plan.lanes; ++turn.lane, turn.number = 0) {
      for (Step step; plan.schedule(plan.call, turn, step); step.clear()) turn.number += step.repeat;
      lengths.push_back(turn.number);
    }
    plan.schedule = [one = plan.schedule, lengths, calls](const Call& call, const Turn& turn, Step& step) {
      const std::int64_t length = lengths[turn.lane];
      return turn.number < length * calls && one(call, {turn.member, turn.lane, turn.number % length}, step);
    };
  }
  return plans;
}

/// An entry of a machine's library is `ring`, or `allgather:ring` for one collective alone.
bool library_lists(const Machine& machine, const Algorithm& algorithm, Collective collective) {
  bool listed = false;
  for (const std::string& entry : machine.library) {
    const std::vector<std::string_view> parts = split(entry, ':');
    const Algorithm* named = find_algorithm(parts.back());
    const std::optional<Collective> only = parts.size() == 1 ? collective : find_collective(parts.front());
    if (named == nullptr || !only || parts.size() > 2) {
      std::vector<std::string> names;
      for (const Algorithm& known : all_algorithms()) names.emplace_back(known.name);
      throw InputError(text("the library of {} lists {}, which is neither ALGORITHM nor COLLECTIVE:ALGORITHM; {}",
                            machine.name, in_quotes(entry), suggestion(parts.back(), names)));
    }
    listed = listed || (named == &algorithm && only == collective);
  }
  return listed;
}

/// An algorithm at one size, with lower bounds on its time. The cheapest bounds come first.
class Candidate {
 public:
  Candidate(const Algorithm& of, std::vector<CollectivePlan> its_plans, const Patterns& patterns)
      : algorithm(&of), plans(std::move(its_plans)), pattern(&patterns.of(plans)) {}

  /// False if there is no better bound than the present one.
  bool tighten_bound(CostModel& costs) {
    constexpr std::int64_t first_messages = 256;
    const Machine& machine = pattern->machine;
    switch (bounds_++) {
      case 0:
        path_ = critical_path(machine, plans.front(), costs, {}, first_messages);
        path_is_whole_ = path_.messages < first_messages;
        min_seconds_ = path_.seconds();
        return true;
      case 1:
        min_seconds_ = std::max(min_seconds_, pattern->busiest_link_seconds(plans, Senders::first_node));
        return true;
      case 2:
        min_seconds_ = std::max(min_seconds_, path(costs).seconds());
        if (constexpr double costly_messages = 2e6; pattern->messages(plans) > costly_messages)
          handicap_ = costly_handicap;
        return true;
      case 3:
        if (!is_worth_adding_up()) return false;
        bound_by_all_loads();
        return true;
      case 4:
        return bound_by_rounds();
      default:
        return false;
    }
  }

  const CriticalPath& path(CostModel& costs) {
    if (!std::exchange(path_is_whole_, true)) path_ = critical_path(pattern->machine, plans.front(), costs);
    return path_;
  }
  double min_seconds() const { return std::max(min_seconds_, load_seconds_); }
  /// It is tried only if nothing else takes less.
  double bound_seconds() const { return std::max(min_seconds_ * handicap_, load_seconds_ * load_handicap_); }

  const Algorithm* algorithm;
  std::vector<CollectivePlan> plans;
  const Pattern* pattern;

 private:
  void bound_by_all_loads() {
    constexpr double many_messages = 1e5;
    const double work_seconds = pattern->sampling(plans).dense ? quick_pair_work_seconds : usual_pair_work_seconds;
    std::vector<AllPairsPhase> phases;
    if (pattern->messages(plans) > many_messages) phases = pattern->pair_phases(plans, work_seconds);
    load_seconds_ = phases.empty() ? pattern->busiest_link_seconds(plans, Senders::all)
                                   : pattern->all_pairs->busiest_link_seconds(plans, phases);
    // Sent one after the other, the same messages take seconds to simulate. That is not worth a gain of a percent.
    if (!phases.empty() && !phases.front().at_once) load_handicap_ = 1.02;
  }

  /// For a job whose sends are too many to have been added up, and whose exact run would take seconds.
  bool bound_by_rounds() {
    constexpr double many_sends = 5e5;
    const RoundSampling& sampling = pattern->sampling(plans);
    if (sampling.distinct_sends <= many_sends * like_lanes(plans.front()) || sampling.dense || !sampling.sweeps.empty())
      return false;
    const auto rounds = pattern->rounds(plans, {});
    if (!rounds) return false;
    const double least = folded_min_seconds(pattern->machine, plans, *rounds);
    const double in_step = simulate_folded(pattern->machine, plans, *rounds, pattern->periods, false).outcome.seconds;
    min_seconds_ = std::max(min_seconds_, least);
    handicap_ = std::max(handicap_, std::min(costly_handicap, (least + in_step) / 2 / min_seconds_));
    return true;
  }

  /// The bytes of all senders. A small job is simulated nearly as soon, and a sweep has too many different sends.
  bool is_worth_adding_up() const {
    constexpr double small_messages = 2e4;
    constexpr int small_members = 1024;
    const bool is_small = pattern->messages(plans) <= small_messages && plans.front().call.members <= small_members;
    return !is_small && pattern->sampling(plans).sweeps.empty();
  }

  int bounds_ = 0;
  CriticalPath path_;
  bool path_is_whole_ = false;
  double min_seconds_ = 0;
  double handicap_ = 1;
  double load_seconds_ = 0;
  double load_handicap_ = 1;
};

class MpiPredictor final : public Predictor {
 public:
  explicit MpiPredictor(const PredictContext& context)
      : machine_(context.machine),
        request_(context.request),
        collective_(with_equal_blocks(request_.collective)),
        patterns_(machine_),
        repeated_patterns_(machine_) {
    if (!request_.protocol.empty() || request_.channels != 0) {
      throw InputError(machine_.nccl
                           ? text("protocols and channels belong to NCCL, which has no {}", request_.algorithm)
                           : text("protocols and channels belong to NCCL, and {} is not a GPU machine", machine_.name));
    }
    MpiCostModel costs(machine_);
    const bool is_world = context.all_ranks && context.groups.size() == 1;
    for (const auto& hosts : context.groups) groups_.push_back(place_group(machine_, hosts, is_world, costs));

    std::vector<const Algorithm*> available;
    for (const Algorithm& algorithm : all_algorithms()) {
      if (!algorithm.does(collective_) || algorithm.rounds == nullptr || !reason_against(algorithm).empty()) continue;
      available.push_back(&algorithm);
      if (library_lists(machine_, algorithm, collective_)) choices_.push_back(&algorithm);
    }
    if (choices_.empty()) choices_ = available;
  }

  std::vector<AlgorithmOption> algorithms() const override {
    std::vector<AlgorithmOption> result;
    for (const Algorithm& algorithm : all_algorithms()) {
      if (algorithm.does(collective_)) result.push_back({std::string(algorithm.name), reason_against(algorithm)});
    }
    return result;
  }

  std::string resolve(const std::string& typed) const override {
    return std::string(algorithm_for(collective_, typed).name);
  }

  Row time(const std::string& name, std::uint64_t total_bytes) const override {
    return time_with_progress(name, total_bytes, {});
  }

  Row time_with_progress(const std::string& name, std::uint64_t total_bytes,
                         const OnProgress& on_progress) const override {
    const Algorithm* named = name.empty() ? nullptr : &algorithm_for(collective_, name);
    if (named != nullptr && named->rounds == nullptr) return by_way_of_world(name, total_bytes, on_progress);
    // Sizes below a byte for each member are all the same call.
    const std::uint64_t count = block_bytes(collective_, members(), total_bytes);
    const Row& timed = rows_.get(
        {named, count}, [&] { return fastest(named != nullptr ? std::vector{named} : choices_, count, on_progress); });
    Row row = make_row(request_.collective, members(), total_bytes, timed.seconds);
    row.algorithm = timed.algorithm;
    row.method = timed.method;
    row.bottleneck = timed.bottleneck;
    return row;
  }

  std::vector<std::vector<CollectivePlan>> candidates(const std::string& name,
                                                      std::uint64_t total_bytes) const override {
    std::vector<std::vector<CollectivePlan>> result;
    for (const Algorithm* algorithm : name.empty() ? choices_ : std::vector{&algorithm_for(collective_, name)}) {
      if (algorithm->rounds != nullptr)
        result.push_back(plans_of(*algorithm, block_bytes(collective_, members(), total_bytes)));
    }
    return result;
  }

  std::vector<std::string> notes(const Prediction& prediction) const override {
    if (machine_.nccl) {
      return {text(
          "This is MPI's {}. It ran as plain messages at the links' full rate, without the costs of NCCL's kernels "
          "and protocols, and so these figures flatter it beside NCCL's own algorithms.",
          resolve(request_.algorithm))};
    }
    std::vector<std::string> outside;
    for (const Run& run : prediction.runs) {
      if (prediction.default_rows.empty() || run.rows.empty()) continue;
      const Algorithm* algorithm = find_algorithm(run.rows.front().algorithm);
      if (std::find(choices_.begin(), choices_.end(), algorithm) == choices_.end())
        outside.emplace_back(algorithm->name);
    }
    std::vector<std::string> result;
    if (!outside.empty())
      result.push_back(text("Not in this machine's library, and so never its default: {}.", join(outside, ", ")));
    if (request_.calls > 1) {
      result.push_back(text("Times are per call, of {} issued back to back. Bottlenecks are those of one call alone.",
                            with_commas(request_.calls)));
    }
    return result;
  }

 private:
  int members() const { return groups_.front().shape->members; }

  std::vector<CollectivePlan> plans_of(const Algorithm& algorithm, std::uint64_t count) const {
    const Call call{.collective = collective_, .members = members(), .count = count};
    std::vector<CollectivePlan> plans;
    plans.reserve(groups_.size());
    for (const PlacedGroup& group : groups_) plans.push_back(plan_on(group, algorithm, call));
    return plans;
  }

  std::string reason_against(const Algorithm& algorithm) const {
    for (const PlacedGroup& group : groups_) {
      if (std::string reason = why_unavailable(algorithm, *group.shape); !reason.empty()) return reason;
    }
    return "";
  }

  /// All ranks gather all ranks' blocks, and keep those of their group.
  Row by_way_of_world(const std::string& name, std::uint64_t total_bytes, const OnProgress& on_progress) const {
    const PredictRequest request{
        .collective = collective_, .method = request_.method, .explain = request_.explain, .calls = request_.calls};
    const Groups world =
        make_groups(machine_, {.placement = request_.grouping.placement, .ranks = request_.grouping.ranks});
    const Row whole =
        MpiPredictor({machine_, request, world}).time_with_progress("", total_bytes * groups_.size(), on_progress);
    Row row = make_row(request_.collective, members(), total_bytes, whole.seconds);
    row.algorithm = name;
    row.method = whole.method;
    row.bottleneck = {whole.bottleneck.kind, text("{} on the world: {}", whole.algorithm, whole.bottleneck.words)};
    return row;
  }

  /// Simulates the most promising algorithm first, and no other once lower bounds show that it would lose. The row has
  /// no size.
  Row fastest(const std::vector<const Algorithm*>& algorithms, std::uint64_t count,
              const OnProgress& on_progress) const {
    MpiCostModel costs(machine_);
    std::vector<Candidate> waiting;
    waiting.reserve(algorithms.size());
    for (const Algorithm* algorithm : algorithms)
      waiting.emplace_back(*algorithm, plans_of(*algorithm, count), patterns_);
    MethodOutcome best{.outcome = {.seconds = std::numeric_limits<double>::infinity()}};
    std::optional<Candidate> winner;
    std::optional<Candidate> too_large;
    double done = 0;
    while (!waiting.empty()) {
      const auto next = std::min_element(waiting.begin(), waiting.end(), [](const Candidate& a, const Candidate& b) {
        return a.bound_seconds() < b.bound_seconds() * (1 - tie_margin);
      });
      const double to_beat = best.outcome.seconds * (1 - tie_margin);
      if (next->bound_seconds() >= to_beat) break;
      if (algorithms.size() > 1 && next->tighten_bound(costs)) continue;
      // The first to be simulated is mostly the only one.
      const double from = std::exchange(done, done + (1 - done) * (waiting.size() > 1 ? 0.8 : 1));
      std::optional<MethodOutcome> result = run_plans(*next->pattern, next->plans,
                                                      {request_.method, request_.method == "rough" || !request_.explain,
                                                       progress_between(on_progress, from, done)});
      if (!result) {
        if (!too_large) too_large = std::move(*next);
      } else if (result->outcome.seconds < to_beat) {
        best = std::move(*result);
        winner = std::move(*next);
      }
      waiting.erase(next);
    }
    if (!winner && !too_large) throw InputError("a transfer never ends; check the links' values");
    if (!winner) refuse(*too_large);

    Row row{.seconds = best.outcome.seconds / (collective_ == Collective::pingpong ? 2 : 1)};
    row.algorithm = winner->algorithm->name;
    row.method = best.method;
    if (request_.explain) row.bottleneck = bottleneck_of(*winner, best.outcome, costs);
    if (request_.calls > 1) row.seconds *= share_back_to_back(*winner, best.outcome.seconds, row.method);
    if (too_large && too_large->min_seconds() < best.outcome.seconds) {
      row.bottleneck.words += text(" ({} might be faster, but is too large to simulate)", too_large->algorithm->name);
    }
    return row;
  }

  /// The time per call of a loop, as a share of that of one call. A long loop is cut short and extrapolated.
  double share_back_to_back(const Candidate& winner, double one_seconds, std::string& method) const {
    constexpr double cheap_messages = 2e5;
    constexpr double min_calls = 3;
    const double calls = request_.calls;
    const double affordable = std::floor(cheap_messages / (winner.pattern->messages(winner.plans) + 1));
    const double run = std::min(calls, std::max(min_calls, affordable));
    const std::vector<CollectivePlan> loop = repeated_calls(winner.plans, static_cast<int>(run));
    const std::optional<MethodOutcome> result = run_plans(
        repeated_patterns_.of(loop), loop, {request_.method, request_.method == "rough" || !request_.explain});
    if (!result) refuse(winner);
    if (run < calls || result->method != "exact") method = "folded";
    const double period =
        (result->outcome.seconds - one_seconds) / (run - 1) + machine_.messaging.call_overhead_seconds;
    return one_seconds > 0 ? (1 + (calls - 1) * std::max(0.0, period) / one_seconds) / calls : 1;
  }

  Bottleneck bottleneck_of(Candidate& winner, const Outcome& outcome, CostModel& costs) const {
    return find_bottleneck(machine_, outcome, [&] {
      const CriticalPath from_first = critical_path(machine_, winner.plans.front(), costs, 0);
      return from_first.seconds() > winner.path(costs).seconds() ? from_first : winner.path(costs);
    });
  }

  [[noreturn]] void refuse(const Candidate& candidate) const {
    throw InputError(
        text("{} on {} is too large to simulate, at about {} messages; use fewer nodes or ranks per node, "
             "smaller groups, or an algorithm that sends fewer messages, such as bruck or hierarchical-ring",
             candidate.algorithm->name, counted(members(), "rank"),
             with_commas(static_cast<std::int64_t>(candidate.pattern->messages(candidate.plans)))));
  }

  const Machine& machine_;
  const PredictRequest& request_;
  Collective collective_;
  std::vector<PlacedGroup> groups_;
  std::vector<const Algorithm*> choices_;  // the library's, if any of them can run, and otherwise all that can
  Patterns patterns_;
  Patterns repeated_patterns_;
  LazyMap<std::pair<const Algorithm*, std::uint64_t>, Row> rows_;  // by the algorithm, if one is named, and the count
};

}  // namespace

std::unique_ptr<Predictor> mpi_predictor(const PredictContext& context) {
  return std::make_unique<MpiPredictor>(context);
}

}  // namespace ringside
