#pragma once

#include <optional>
#include <vector>

#include "analysis/faults/trial.h"

namespace ringside {

/// The collectives that ran on the same nodes, the slowest first. One fault has to explain them all.
using FaultScenes = std::vector<FaultScene>;

/// A time in seconds for each point of each scene in turn.
using TimeCurve = std::vector<double>;

/// The times that a fault has to reproduce.
class TargetCurve {
 public:
  /// An error at a size that latency rules counts `latency_doubt` times less than one where bandwidth does.
  TargetCurve(TimeCurve times, const FaultScenes& scenes, double latency_doubt);

  /// The typical logarithm of a ratio to these times: a weighted root mean square in which outliers count less.
  double error_of(const TimeCurve& curve) const;
  /// Whether `other` is worse than `best` by more than the scatter around `best` could explain.
  bool tells_apart(const TimeCurve& best, const TimeCurve& other) const;

 private:
  TimeCurve times_;
  std::vector<double> weights_;  // they sum to 1
};

struct FaultMatch {
  FaultTrial trial;  // on the first scene
  TimeCurve curve;
  double error = 0;
};

TimeCurve healthy_times(const FaultScenes& scenes);
/// Nothing if the machine can't run the job.
std::optional<TimeCurve> simulate_curve(const MachineSpec& spec, const FitCase& job);

/// The form or the strength of the fault that comes nearest, among those that agree with `form`.
std::optional<FaultMatch> match_fault(const CandidateFault& fault, const FaultScenes& scenes, const TargetCurve& target,
                                      const std::string& form);

}  // namespace ringside
