#pragma once

// What the stages ask a cluster, and what it answers. The cluster may be a real one, the logs of a run folder, or a
// simulation.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "core/verdict.h"
#include "records/plan.h"
#include "records/run.h"

namespace ringside {
struct Judgement;
}

namespace ringside::stages {

using Hosts = std::vector<std::size_t>;  // indexes into the plan's hosts
using Gpus = std::vector<int>;           // of each node. A rail has the number of the GPU whose NIC is on it

/// The sweeps of the short launch that tells how many a burn-in needs.
constexpr int timing_cycles = 3;
/// Enough to tell a collapse from noise.
constexpr int fewest_burn_cycles = 20;

/// One launch to make.
struct Trial {
  StageKind stage = StageKind::nodes;
  Collective collective = Collective::allreduce;
  Hosts hosts;  // in the order of their ranks
  Gpus gpus;    // empty for all
  int cycles = 0;
  bool retest = false;
  bool control = false;  // its hosts are known to be good, and show how fast the others should be
};

/// What came of it.
struct Sample {
  enum class State : std::uint8_t { unlaunched, failed, measured };

  State state = State::unlaunched;
  Verdict verdict = Verdict::invalid;  // of its own log, against the threshold or the prediction
  bool falls_short = false;            // of those, even if by too little to fail
  std::optional<double> gbs;           // the plateau; over many cycles, the lowest that lasted. Unknown for one rank
  std::optional<double> expected_gbs;
  double steady_gbs = 0;     // over many cycles, that of the first or of most
  double cycle_seconds = 0;  // of the fastest sweep
  double busy_seconds = 0;   // in all timed calls
  Place place;
  std::size_t number = 0;  // by which the cluster knows the launch
};

/// From what `check` said of a launch's main run, which timed `iterations` calls of each size.
/// `earlier` are the rows of the same burn-in from before it was interrupted.
Sample sample_of(const Judgement& judged, Verdict verdict, int iterations, std::vector<Row> earlier = {});
/// The whole sweeps among a burn-in's rows.
int cycles_in(const std::vector<Row>& rows);

/// Makes a round of launches, which share no GPU and no NIC. One that has no result yet ends the stages there.
using Cluster = std::function<std::vector<std::optional<Sample>>(const std::vector<Trial>&)>;

}  // namespace ringside::stages
