#pragma once

#include <string>
#include <vector>

#include "core/finding.h"
#include "records/run.h"

namespace ringside {

struct MachineSpec;

/// In one command, which has to stay interactive.
constexpr std::size_t most_diagnosed_runs = 3;

/// A kind of fault, at the strength that reproduces the measurements best.
struct Suspect {
  std::string fault;            // "nics-missing"
  std::string words;            // "4 of 8 NICs in use"
  double error_percent = 0;     // typical, between its simulated curve and the measured one
  bool leading = false;         // first, or tied for first
  std::vector<Place> evidence;  // lines of the log that show it
  std::string test;             // the run that tells it from the others
};

struct Diagnosis {
  double healthy_error_percent = 0;
  /// Best first, with those that the log shows before all others. Only those that beat the healthy machine are listed,
  /// and none leads if none reproduces the curve.
  std::vector<Suspect> suspects;
  /// For a tie: a run on the same nodes whose simulated time differs among the leaders, in a sentence; or empty.
  std::string separating_run;
};

/// Simulates faults on the healthy machine `spec`, at the runs' own ranks and nodes, and ranks them by how well they
/// reproduce the times of all. `algorithm`, if not empty, is the one that the first is known to have used. A run that
/// the machine can't simulate, or not within a second or two, has no suspects.
Diagnosis diagnose(const MachineSpec& spec, const std::vector<const Run*>& runs, const std::string& algorithm = "");

/// Likewise for the ratio of two runs' times, in which the machine's own errors largely cancel. Rows of one size count
/// by their median, so the rows and facts of several processes may be joined in one run.
Diagnosis diagnose_change(const MachineSpec& spec, const Run& base, const Run& changed);

/// One finding of severity info, "simulated-cause" or "no-simulated-cause"; none if there are no suspects.
std::vector<Finding> findings_of(const Diagnosis& diagnosis, const std::string& subject, const Place& place);

}  // namespace ringside
