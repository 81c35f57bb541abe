#pragma once

#include <deque>
#include <exception>
#include <map>
#include <utility>
#include <vector>

#include "analysis/stages/trial.h"
#include "records/staging.h"

namespace ringside::stages {

/// A launch, held against its peers: those of its stage and collective with as many GPUs and about as many nodes.
struct Result {
  Trial trial;
  Sample sample;
  int round = 0;
  double standard_gbs = 0;  // what good peers give; 0 if unknown
  bool slow = false;
  bool collapsed = false;  // it lost speed while it ran

  // Known when the stages have ended.
  Verdict verdict = Verdict::invalid;
  bool explained = false;  // a fault that was found, or a good retest, takes the place of its own findings

  bool failed() const { return sample.state != Sample::State::measured; }
  bool bad() const { return failed() || slow || collapsed; }
  /// Of the standard.
  double share() const { return standard_gbs > 0 ? sample.gbs.value_or(0) / standard_gbs : 1; }
};
using Results = std::vector<const Result*>;

/// The cluster has no result for a launch, as when a run was interrupted.
struct Unfinished : std::exception {};

/// Makes the launches in as few rounds as it can, and keeps their results.
class Ledger {
 public:
  Ledger(const Staging& staging, double tolerance, const Cluster& cluster)
      : staging_(staging), tolerance_(tolerance), cluster_(cluster) {}

  /// The launches from here on are of this stage and collective, and are peers.
  void begin(const Staging::Stage& stage, Collective collective);
  /// One result for each trial. A later call may find faster peers, and mark earlier results as slow.
  /// Throws Unfinished.
  Results measure(std::vector<Trial> trials);

  double tolerance() const { return tolerance_; }
  /// For which each launch of a burn-in should be busy; 0 in other stages.
  double burn_seconds() const { return burn_seconds_; }
  bool is_short_burn(const Result& result) const;

  int rounds = 0;
  std::deque<Result> results;

 private:
  struct Standard {
    std::size_t gpus = 0;
    std::size_t nodes = 0;
    double gbs = 0;
    double passing_gbs = 0;  // the median of those that don't fail by their own logs
  };

  std::vector<std::size_t> rounds_of(const std::vector<Trial>& trials) const;
  Results launch(const std::vector<Trial>& trials);
  Results burn(std::vector<Trial> trials);
  int cycles_for(double cycle_seconds) const;
  std::size_t standard_for(const Trial& trial);
  double scale_to(const Standard& standard, const Trial& trial) const;
  void raise_standards(const Results& batch);
  void mark(Result& result);

  const Staging& staging_;
  double tolerance_;
  const Cluster& cluster_;

  // Of the present stage and collective.
  Trial pattern_;
  double burn_seconds_ = 0;
  std::size_t first_result_ = 0;
  std::vector<Standard> standards_;
  std::map<std::pair<std::size_t, std::size_t>, double> expected_gbs_;  // by the number of GPUs and of nodes
  std::map<std::size_t, double> cycle_seconds_;                         // by the number of nodes
};

}  // namespace ringside::stages
