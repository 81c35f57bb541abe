#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/fit/cases.h"

namespace ringside {

/// The healthy job on which faults are tried.
struct FaultScene {
  const MachineSpec& spec;
  FitCase job;
  Machine machine;
  std::vector<Row> healthy;       // simulated, one for each point of the job
  const Run& run;                 // the slow one
  const Run* base_run = nullptr;  // the one that it is compared with, if any

  /// The level that joins nodes; null if the job has one node.
  const Level* network() const;
  /// The level that joins the job's hosts within a node; null if there is none.
  const Level* inner_level() const;
};

/// The job with a fault in it.
struct FaultTrial {
  std::string words;
  FitCase job;
  bool far_fetched = false;  // it then ties only with others that are
};

/// What the log says of a fault.
struct FaultClue {
  bool refuted = false;
  std::vector<Place> evidence;
  std::string words;  // if not empty, only trials whose words contain these agree with the log
};

struct CandidateFault {
  std::string_view name;
  /// A fault has either a few forms, or a factor by which it slows something down, from 1 to `most_factor`.
  /// Both functions give nothing where the fault can't occur.
  std::vector<FaultTrial> (*forms)(const FaultScene&) = nullptr;
  std::optional<FaultTrial> (*slowed)(const FaultScene&, double factor) = nullptr;
  double most_factor = 0;
  FaultClue (*clue)(const FaultScene&) = nullptr;  // null if logs never show it
  std::string_view test;
};

std::span<const CandidateFault> candidate_faults();

}  // namespace ringside
