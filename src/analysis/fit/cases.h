#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.h"
#include "execute/predict/predict.h"
#include "hardware/spec.h"
#include "records/run.h"

namespace ringside {

/// One size of a case. Repeated measurements of it count once, by their median.
struct FitPoint {
  std::uint64_t bytes = 0;
  double seconds = 0;
  Place place;
};

/// What one call of predict() has to reproduce.
struct FitCase {
  PredictRequest request;           // without sizes
  int ranks = 0;                    // of the whole job; 0 for all that the machine has
  int nodes = 0;                    // 0 if unknown
  std::vector<Override> overrides;  // from the columns that set machine values
  std::vector<Override> launch;     // what the log says of NCCL; values that the user set come first
  std::vector<FitPoint> points;     // ascending
  // What a plan's variables leave of the machine.
  std::optional<int> most_nics;
  bool without_mnnvl = false;
};
using FitCases = std::vector<FitCase>;

/// What a value of NCCL_ALGO leaves to allreduce, in lower case. Empty if it names nothing that NCCL knows.
std::vector<std::string> allowed_algorithms(std::string_view value);
/// Likewise for NCCL_PROTO, with NCCL's spelling.
std::vector<std::string> allowed_protocols(std::string_view value, Collective collective);

/// Whether it is a call of MPI's that some ranks can leave long before others, such as a gather. The benchmarks print
/// the mean of the ranks' times, which may then be a small part of the slowest rank's, the one that is predicted.
bool ranks_finish_apart(const Run& run);
/// The slowest rank's time if ranks finish apart and the log has it; otherwise the time as printed.
double seconds_to_predict(const Run& run, const Row& row);

/// Without points. Nothing, with the reason in `why_not`, if the run doesn't say enough to be simulated.
std::optional<FitCase> case_of_run(const Run& run, std::string& why_not);

/// Gathers the rows that can be fitted. `columns` maps a machine's key to the label that sets it; a label named like
/// one of the machine's keys sets that key unasked. What is left out, or looks wrong, is said in `warnings`.
FitCases fit_cases_of(const std::vector<Run>& runs, const MachineSpec& spec,
                      const std::map<std::string, std::string>& columns, std::vector<Finding>& warnings);

/// A row's collective, ranks, nodes, group, algorithm, protocol or channels, or a label of its run; empty if unknown.
std::string column_value(const Run& run, const Row& row, const std::string& column);

std::size_t point_count(const FitCases& cases);
/// "allreduce on 8 ranks, 2 nodes, ring, LL".
std::string describe(const FitCase& one);
/// Equal for cases that take equally long.
std::string identity_of(const FitCase& one);

/// The machine that the case ran on.
Machine machine_for(const MachineSpec& spec, const FitCase& one);

/// One row for each point. `algorithms`, if not empty, has one for each point, and saves the search for the fastest.
std::vector<Row> simulate_case(const MachineSpec& spec, const FitCase& one,
                               const std::vector<std::string>& algorithms = {});

}  // namespace ringside
