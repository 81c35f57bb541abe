#pragma once

#include <map>
#include <optional>
#include <string>

#include "analysis/check.h"
#include "analysis/check/guess.h"
#include "analysis/ranges.h"
#include "execute/predict/predict.h"
#include "libraries/nccl/search.h"

namespace ringside {

/// What the simulator says about the job that a run measured.
struct Simulated {
  std::string machine;
  Shape shape;
  bool gpus = false;
  bool amd = false;
  Run predicted;  // at the run's sizes, or at some of them where it has many
  std::optional<Ceiling> ceiling;
  std::optional<double> plateau_gbs;
  std::optional<double> saturated_gbs;  // at a size so large that latency is lost in it
  std::optional<double> ring_gbs;       // of a two-node allreduce for which the library would choose otherwise
  std::optional<Row> unforced;          // the library's own choice at the largest size, where another was forced
  Spread spread;
  bool fills_pcie = false;          // cards on direct paths, with a cable as the limit
  std::optional<RouteGraph> rings;  // that NCCL should find
};

/// The NICs of a node that the job can use, and the line rate of each. None for a job inside one node or rack.
struct Ports {
  int count = 0;
  double gigabits = 0;
};
Ports ports_of(const Simulated& simulated);

/// A common machine that fits the evidence as well as the guessed one does, and is slower.
struct LesserMachine {
  std::string words;  // "8 x 200 Gb/s NICs"
  Guess guess;
  double plateau_gbs = 0;
  double least_gbs = 0;  // lower where the library might as well choose a slower algorithm
};

struct Expectation {
  std::optional<Guess> guess;
  std::optional<Simulated> simulated;
  std::vector<LesserMachine> lesser;  // the fastest first; only for a run that is slower than its guess
  std::string algorithm;              // that was forced; empty for the library's choice
  std::string why_not;                // where nothing was simulated
};

/// Many logs repeat one job on other nodes, which is then simulated once.
struct SimulatedJobs {
  std::map<std::string, Simulated> by_identity;
  std::map<std::string, std::map<std::string, int>> leaves;  // of each named host, by the machine's lists of those
};

/// Without a given machine, it guesses the usual one, or a better one if that couldn't give the result.
Expectation expect(const Evidence& evidence, const std::vector<Row>& curve, const CheckOptions& options,
                   SimulatedJobs& jobs);

/// Whether this other run of the same hosts is too fast for the lesser machine.
bool rules_out(const Run& witness, const LesserMachine& lesser, const CheckOptions& options, SimulatedJobs& jobs);

}  // namespace ringside
