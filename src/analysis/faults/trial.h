#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/evidence.h"
#include "analysis/fit/cases.h"

namespace ringside {

/// The healthy job on which faults are tried.
struct FaultScene {
  const MachineSpec& spec;
  FitCase job;
  Machine machine;
  std::vector<Row> healthy;      // simulated, one for each point of the job
  Evidence evidence;             // of the slow run
  std::optional<Evidence> base;  // of the one that it is compared with, if any

  /// The level that joins nodes; null if the job has one node.
  const Level* network() const;
  /// The level that joins the job's hosts within a node; null if there is none.
  const Level* inner_level() const;
  /// Of those facts that aren't null. What the base's log shows as well is no evidence for a change.
  std::vector<Place> places_of_new(const FactList& facts) const;
};

/// The job with a fault in it.
struct FaultTrial {
  std::string words;
  FitCase job;
  std::string form;          // which of the fault's forms it is, where a log can show that: "ring", or "4" channels
  bool far_fetched = false;  // it then ties only with others that are
};
using MaybeTrial = std::optional<FaultTrial>;

/// What the log says of a fault.
struct FaultClue {
  bool refuted = false;
  std::vector<Place> evidence;
  std::string form;  // if not empty, the only one that agrees with the log
};

struct CandidateFault {
  std::string_view name;  // faults that give the same curve share one
  /// A fault has either a few forms, or a factor by which it slows something down, from 1 to `most_factor`.
  /// Both functions give nothing where the fault can't occur.
  std::vector<FaultTrial> (*forms)(const FaultScene&) = nullptr;
  MaybeTrial (*slowed)(const FaultScene&, double factor) = nullptr;
  double most_factor = 0;
  FaultClue (*clue)(const FaultScene&) = nullptr;  // null if logs never show it
  std::string_view test;                           // the run that tells it from the others
};

FaultTrial trial_with(const FaultScene& scene, std::string words, const std::vector<Override>& changes);
Override level_value(const Level& level, std::string_view key, std::string value);
Override level_rate(const Level& level, double bytes_per_second);
Override level_delay(const Level& level, double added_seconds);

}  // namespace ringside
