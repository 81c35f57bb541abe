#pragma once

#include <map>
#include <optional>
#include <string>

#include "analysis/check.h"
#include "analysis/check/guess.h"
#include "simulate/predict/predict.h"

namespace ringside {

/// What the simulator says about the job that a run measured.
struct Simulated {
  std::string machine;
  Shape shape;
  bool gpus = false;
  Run predicted;  // at the run's sizes, or at some of them where it has many
  std::optional<Ceiling> ceiling;
  std::optional<double> plateau_gbs;
  std::optional<double> saturated_gbs;  // at a size so large that latency is lost in it
  std::optional<double> ring_gbs;       // of a two-node allreduce for which the library would choose otherwise
  std::optional<Row> unforced;          // the library's own choice at the largest size, where another was forced
};

/// The NICs of a node that the job can use, and the line rate of each. None for a job inside one node or rack.
struct Ports {
  int count = 0;
  double gigabits = 0;
};
Ports ports_of(const Simulated& simulated);

struct Expectation {
  std::optional<Guess> guess;
  std::optional<Simulated> simulated;
  std::string algorithm;  // that was forced; empty for the library's choice
  std::string why_not;    // where nothing was simulated
};

/// Many logs repeat one job on other nodes, which is then simulated once.
using SimulatedJobs = std::map<std::string, Simulated>;

/// Without a given machine, it takes the most modest guess that could give the result.
Expectation expect(const Run& run, const std::vector<Row>& curve, const CheckOptions& options, SimulatedJobs& jobs);

}  // namespace ringside
