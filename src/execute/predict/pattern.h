#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/lazy.h"
#include "execute/folded/all_pairs.h"
#include "execute/folded/folded_rounds.h"
#include "execute/folded/period.h"
#include "execute/folded/stages.h"
#include "libraries/mpi/lower_bounds.h"

namespace ringside {

/// Who sends to whom in an algorithm, and which share of the data. That is mostly the same at every size, and so all
/// that follows from it is worked out once, when it is first needed. It is safe to use from several threads.
class Pattern {
 public:
  using Plans = std::vector<CollectivePlan>;

  explicit Pattern(const Machine& on) : Pattern(on, std::make_shared<AllPairs>(on)) {}
  Pattern(const Machine& on, std::shared_ptr<const AllPairs> pairs) : machine(on), all_pairs(std::move(pairs)) {}

  // Each takes any plans of this pattern.
  double messages(const Plans& plans) const;
  const RoundSampling& sampling(const Plans& plans) const;
  double busiest_link_seconds(const Plans& plans, Senders senders) const;
  /// With like members folded.
  const std::optional<MessageGraph>& graph(const Plans& plans) const;
  const std::optional<MessageGraph>& one_host(const Plans& plans) const;
  const std::vector<GraphStage>& stages(const Plans& plans) const;
  /// Those that `all_pairs` can time, or bound, after so much work at most.
  std::vector<AllPairsPhase> pair_phases(const Plans& plans, double max_work_seconds) const;
  /// Null if the plans are too large.
  std::shared_ptr<const FoldedRounds> rounds(const Plans& plans, const std::function<void(double)>& on_progress) const;

  const Machine& machine;
  Periods periods;
  std::shared_ptr<const AllPairs> all_pairs;  // shared with the other patterns of the same groups

 private:
  Lazy<double> messages_;
  Lazy<RoundSampling> sampling_;
  LazyMap<Senders, BusiestLoad> loads_;
  Lazy<std::optional<MessageGraph>> graph_;
  Lazy<std::optional<MessageGraph>> one_host_;
  Lazy<std::vector<GraphStage>> stages_;
  Lazy<double> pair_work_seconds_;
  Lazy<std::shared_ptr<const FoldedRounds>> rounds_;
};

/// The patterns of the algorithms on one machine's groups.
class Patterns {
 public:
  explicit Patterns(const Machine& machine) : machine_(machine), all_pairs_(std::make_shared<AllPairs>(machine)) {}

  const Pattern& of(const std::vector<CollectivePlan>& plans) const;

 private:
  const Machine& machine_;
  std::shared_ptr<const AllPairs> all_pairs_;
  LazyMap<std::uint64_t, std::unique_ptr<Pattern>> patterns_;
};

/// Equal for an algorithm's plans on the same groups if they have the same steps. Those change with the size only where
/// a pipeline is cut into more segments, which the first and the last member both show.
std::uint64_t pattern_digest(const std::vector<CollectivePlan>& plans);

/// Judged from a sample of members.
double rough_message_count(const std::vector<CollectivePlan>& plans);

}  // namespace ringside
