#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/fit/parameters.h"
#include "core/finding.h"
#include "hardware/spec.h"
#include "records/run.h"

namespace ringside {

struct FitOptions {
  ParameterChoice parameters;
  std::map<std::string, std::string> columns;  // a machine's key, and the label or column that sets it for each run
  /// The fit never sees these. Without any, a fifth of the points is left out to find the error, and then put back.
  std::vector<Run> test_runs;
  std::function<void(double fraction_done)> progress;
};

struct FittedConstant {
  enum class Status : std::uint8_t { fitted, at_bound, confounded, no_effect };

  FitParameter parameter;
  double value = 0;
  Status status = Status::fitted;
  std::optional<double> uncertainty;  // one standard deviation, as a fraction of the value
  std::vector<std::string> confounded_with;
  std::string measurement;  // one that would determine it, if it is undetermined and any of those tried would

  /// Nothing depends on it, and it is where it began.
  bool untouched() const {
    return status == Status::no_effect && value > 0.99 * parameter.start && value < 1.01 * parameter.start;
  }
  bool determined() const { return status == Status::fitted || status == Status::at_bound; }
};

struct FittedPoint {
  std::string what;  // "allreduce on 8 ranks, 2 nodes"
  Collective collective = Collective::allreduce;
  int ranks = 0;  // in one group
  int nodes = 0;
  std::string algorithm;  // as simulated
  std::uint64_t total_bytes = 0;
  Place place;
  bool left_out = false;
  bool outlier = false;
  double measured_seconds = 0;
  double fitted_seconds = 0;  // for a point left out: by the fit that hadn't seen it
  double unfitted_seconds = 0;
  double line_seconds = 0;  // by a latency plus bus bytes over a bandwidth, fitted to the same points
};

/// Of |predicted / measured - 1|.
struct FitErrors {
  int points = 0;
  double median = 0;
  double p90 = 0;
  double worst = 0;
};

struct Fit {
  MachineSpec machine;
  std::vector<FittedConstant> constants;
  std::vector<FittedPoint> points;
  std::vector<Finding> findings;
  bool refitted = false;  // the points left out were put back for the final constants
};

/// Moves the machine's free constants until the simulator matches the runs.
Fit fit_machine(const MachineSpec& spec, const std::vector<Run>& runs, const FitOptions& options = {});

/// Nothing if no point is of that kind.
std::optional<FitErrors> fit_errors(const Fit& fit, bool left_out, double FittedPoint::* predicted);

}  // namespace ringside
