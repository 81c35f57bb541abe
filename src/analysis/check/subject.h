#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/check.h"
#include "analysis/check/expectation.h"
#include "analysis/check/margins.h"
#include "analysis/evidence.h"

namespace ringside {

/// A bus bandwidth that the user asked for.
struct AskedThreshold {
  double gbs = 0;
  bool of_plan = false;  // it is then for the peak, and not for the plateau
  /// Of the run's slowest data type and operator. Nothing if the run has no bus bandwidth.
  std::optional<double> measured_gbs;
  std::string variety;  // that type and operator, if the run has several

  bool is_met() const { return measured_gbs >= gbs; }
};

/// One run, and all that a rule may ask about it.
struct Subject {
  Subject(const Run& of_run, const CheckOptions& given, SimulatedJobs& jobs);

  const Run& run;
  const CheckOptions& options;
  Evidence evidence;
  std::vector<Row> curve;
  std::optional<double> plateau_gbs;
  std::optional<AskedThreshold> threshold;
  Expectation expectation;
  Margins margins;
  bool valid = true;  // the speed of any other run means nothing

  /// Null if nothing was predicted.
  const Simulated* simulated() const { return expectation.simulated ? &*expectation.simulated : nullptr; }
  /// "dgx-h100" or "the guessed machine".
  std::string machine_name() const;
  /// The NICs that the job can use on a node of the machine that the user named; none for a guess.
  Ports given_ports() const;
  /// Likewise, or on a node that ibstat describes.
  Ports known_ports() const;

  /// The plateau over the predicted one.
  std::optional<double> share() const;
  bool below_expected() const { return valid && share() && *share() < margins.pass; }
  bool below_threshold() const { return valid && threshold && threshold->measured_gbs && !threshold->is_met(); }
  bool slow() const { return below_expected() || below_threshold(); }
  /// Whether the plateau is known to be within the model's error of the prediction, or above it.
  bool at_full_speed() const { return share() >= 0.9; }
  /// A threshold that the user set says more about the plateau than a guess does, and a plan's more than any machine.
  bool threshold_replaces_prediction() const;
  /// Of something that usually costs speed: it raises no alarm if the run shows that it didn't.
  Severity severity_of_cause() const { return at_full_speed() ? Severity::info : Severity::warning; }

  /// Whether a two-node allreduce of unknown algorithm is as fast as a ring, where a tree should be faster.
  bool reaches_ring_speed() const;
  /// The line rate of the NICs that the job can use on a node; zero if it needs none, or nothing was predicted.
  double line_gbs() const;
  /// Whether a two-node allreduce exceeds that, as only a tree can.
  bool above_link_rate() const;

  /// Of the row of the largest size, or else of the run.
  Place plateau_place() const;
  Place place_of(const Row& row) const { return row.line == 0 ? run.place : Place{run.place.file, row.line}; }
};

/// "321 GB/s".
std::string format_gbs(double gbs);
/// "256 MiB".
std::string size_of_row(const Row& row);
/// Advice on making NCCL say how it connects the ranks.
constexpr const char* debug_run_advice =
    "Make a debug run with NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,ENV,NET,GRAPH,TUNING, and check its log.";

}  // namespace ringside
