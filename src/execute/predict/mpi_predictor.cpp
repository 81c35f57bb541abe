// Times one MPI call, from a common start until the last member is done. Unless the user names an algorithm, the
// fastest in the machine's library is taken. Simulating them all would be slow, so the search is branch and bound:
// candidates are tried in the order of a cheap lower bound, and the search ends once no bound is below the best time
// found.

#include <algorithm>
#include <limits>
#include <utility>

#include "core/text.h"
#include "execute/bottleneck.h"
#include "execute/predict/predictor.h"
#include "execute/predict/run_plans.h"
#include "libraries/mpi/costs.h"
#include "libraries/mpi/placed_group.h"

namespace ringside {
namespace {

/// Times closer than this are equal, and the earlier algorithm in the catalogue wins.
constexpr double tie_margin = 1e-9;

/// A prediction gives every member a block of the same size.
Collective with_equal_blocks(Collective collective) {
  using enum Collective;
  if (collective == allgatherv) return allgather;
  if (collective == alltoallv) return alltoall;
  if (collective == gatherv) return gather;
  return collective == scatterv ? scatter : collective;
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

struct Candidate {
  const Algorithm* algorithm = nullptr;
  std::vector<CollectivePlan> plans;
  CriticalPath path;
  double min_seconds = 0;
  bool load_counted = false;
  double handicap = 1;

  double bound_seconds() const { return min_seconds * handicap; }
};

class MpiPredictor final : public Predictor {
 public:
  explicit MpiPredictor(const PredictContext& context)
      : machine_(context.machine), request_(context.request), collective_(with_equal_blocks(request_.collective)) {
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
    if (name.empty()) return fastest(choices_, total_bytes);
    const Algorithm& algorithm = algorithm_for(collective_, name);
    return algorithm.rounds != nullptr ? fastest({&algorithm}, total_bytes) : by_way_of_world(name, total_bytes);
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
    if (outside.empty()) return {};
    return {text("Not in this machine's library, and so never its default: {}.", join(outside, ", "))};
  }

 private:
  int members() const { return groups_.front().shape->members; }

  std::string reason_against(const Algorithm& algorithm) const {
    for (const PlacedGroup& group : groups_) {
      if (std::string reason = why_unavailable(algorithm, *group.shape); !reason.empty()) return reason;
    }
    return "";
  }

  /// All ranks gather all ranks' blocks, and keep those of their group.
  Row by_way_of_world(const std::string& name, std::uint64_t total_bytes) const {
    const PredictRequest request{.collective = collective_, .method = request_.method, .explain = request_.explain};
    const Groups world =
        make_groups(machine_, {.placement = request_.grouping.placement, .ranks = request_.grouping.ranks});
    const Row whole = MpiPredictor({machine_, request, world}).time("", total_bytes * groups_.size());
    Row row = make_row(request_.collective, members(), total_bytes, whole.seconds);
    row.algorithm = name;
    row.method = whole.method;
    row.bottleneck = {whole.bottleneck.kind, text("{} on the world: {}", whole.algorithm, whole.bottleneck.words)};
    return row;
  }

  /// Simulates the most promising algorithm first, and no other once lower bounds show that it would lose.
  Row fastest(const std::vector<const Algorithm*>& algorithms, std::uint64_t total_bytes) const {
    MpiCostModel costs(machine_);
    const Call call{
        .collective = collective_, .members = members(), .count = block_bytes(collective_, members(), total_bytes)};
    std::vector<Candidate> waiting;
    for (const Algorithm* algorithm : algorithms) {
      Candidate& candidate =
          waiting.emplace_back(Candidate{.algorithm = algorithm, .load_counted = algorithms.size() == 1});
      for (const PlacedGroup& group : groups_) candidate.plans.push_back(plan_on(group, *algorithm, call));
      if (algorithms.size() > 1 || request_.explain)
        candidate.path = critical_path(machine_, candidate.plans.front(), costs);
      candidate.min_seconds = candidate.path.seconds();
      // Seconds of simulation are spent only on what might win by a tenth.
      constexpr double costly_messages = 2e6;
      if (algorithms.size() > 1 && rough_message_count(candidate.plans) > costly_messages) candidate.handicap = 1.1;
    }
    MethodOutcome best{.outcome = {.seconds = std::numeric_limits<double>::infinity()}};
    Candidate winner;
    std::optional<Candidate> too_large;
    while (!waiting.empty()) {
      const auto next = std::min_element(waiting.begin(), waiting.end(), [](const Candidate& a, const Candidate& b) {
        return a.bound_seconds() < b.bound_seconds() * (1 - tie_margin);
      });
      const double to_beat = best.outcome.seconds * (1 - tie_margin);
      if (next->bound_seconds() >= to_beat) break;
      if (!std::exchange(next->load_counted, true)) {
        next->min_seconds = std::max(next->min_seconds, first_node_seconds(machine_, next->plans, costs, to_beat));
        continue;
      }
      std::optional<MethodOutcome> result =
          run_plans(machine_, next->plans, {request_.method, request_.method == "rough" || !request_.explain});
      if (!result) {
        if (!too_large) too_large = std::move(*next);
      } else if (result->outcome.seconds < to_beat) {
        best = std::move(*result);
        winner = std::move(*next);
      }
      waiting.erase(next);
    }
    if (winner.algorithm == nullptr && !too_large) throw InputError("a transfer never ends; check the links' values");
    if (winner.algorithm == nullptr) refuse(*too_large);

    const double seconds = best.outcome.seconds / (collective_ == Collective::pingpong ? 2 : 1);
    Row row = make_row(request_.collective, members(), total_bytes, seconds);
    row.algorithm = winner.algorithm->name;
    row.method = best.method;
    if (request_.explain) {
      const CriticalPath from_first = critical_path(machine_, winner.plans.front(), costs, 0);
      row.bottleneck = find_bottleneck(machine_, best.outcome,
                                       from_first.seconds() > winner.path.seconds() ? from_first : winner.path);
    }
    if (too_large && too_large->min_seconds < best.outcome.seconds) {
      row.bottleneck.words += text(" ({} might be faster, but is too large to simulate)", too_large->algorithm->name);
    }
    return row;
  }

  [[noreturn]] void refuse(const Candidate& candidate) const {
    throw InputError(
        text("{} on {} is too large to simulate, at about {} messages; use fewer nodes or ranks per node, "
             "smaller groups, or an algorithm that sends fewer messages, such as bruck or hierarchical-ring",
             candidate.algorithm->name, counted(members(), "rank"),
             with_commas(static_cast<std::int64_t>(rough_message_count(candidate.plans)))));
  }

  const Machine& machine_;
  const PredictRequest& request_;
  Collective collective_;
  std::vector<PlacedGroup> groups_;
  std::vector<const Algorithm*> choices_;  // the library's, if any of them can run, and otherwise all that can
};

}  // namespace

std::unique_ptr<Predictor> mpi_predictor(const PredictContext& context) {
  return std::make_unique<MpiPredictor>(context);
}

}  // namespace ringside
