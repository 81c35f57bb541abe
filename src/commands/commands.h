#pragma once

// One function for each command, from a request to a result; `machines` and `step` have headers of their own. Each
// checks its request and throws an InputError for a bad one. The program, the installed header and Python all call
// these.

#include "analysis/compare.h"
#include "analysis/fit/fit.h"
#include "commands/context.h"
#include "commands/machine.h"
#include "execute/replay/replay.h"
#include "formats/trace/trace_files.h"
#include "launch/record/record.h"
#include "launch/run_plan.h"
#include "report/predict.h"
#include "workload/step/gpu_rates.h"

namespace ringside::commands {

struct PredictRequest {
  MachineRequest machine;
  std::vector<Sweep> sweeps;
  ringside::PredictRequest call;  // without sizes, the usual ones for the machine
  int seeds = 0;                  // draws of hashed routes and random faults; 0 for as many as suit the job
  std::optional<InputFile> schedule;
  std::optional<std::string> save_schedule;  // a file to write the synthesised one to
};
/// One for each point of the sweeps. A point that can't run says why, unless none can, which is an error.
std::vector<PredictedVariant> predict(const PredictRequest& request, const Context& context = {});
int parse_calls(const std::string& word);
int parse_channels(const std::string& word);
int parse_ranks(const std::string& word);
int parse_seeds(const std::string& word);

struct ReplayRequest {
  std::optional<std::string> trace;
  std::optional<std::string> apps;  // in place of the trace: a file that lists several
  std::optional<Dialect> dialect;
  std::optional<int> ranks;
  MachineRequest machine;
  std::vector<Sweep> sweeps;
  std::vector<Override> simgrid_options;
  std::optional<std::string> hostfile;
  std::map<Collective, std::string> algorithms;
  Method method = Method::automatic;
  double tolerance = default_replay_tolerance;  // 0 for full precision
  std::optional<std::string> timeline;          // a file to write
  // For Chakra's traces.
  std::optional<std::string> groups;
  GpuChoice gpu;
};
/// One for each point of the sweeps.
std::vector<ReplayResult> replay(const ReplayRequest& request, const Context& context = {});

struct ConvertRequest {
  std::string trace;
  std::string output = "-";
  std::optional<Dialect> dialect;
  std::optional<int> ranks;
};
/// Gives the number of ranks.
int convert(const ConvertRequest& request, const Context& context = {});

struct ReadRequest {
  std::vector<InputFile> files;
  LogOptions options;
};
/// The readers' notes are warnings too.
Logs read(const ReadRequest& request, const Context& context = {});
/// Refuses ranks and nodes that can't be.
LogOptions checked(const LogOptions& options);

struct CheckRequest {
  ReadRequest logs;
  MachineRequest machine;  // without a name it is guessed, and the overrides correct the guess
  std::optional<double> min_busbw_bytes_per_second;
  std::optional<double> min_percent;
  std::string algorithm;
  std::optional<std::string> timeline;  // a file to write, for a training job's traces
};
Check check(const CheckRequest& request, const Context& context = {});
/// `machine` is what the request names, if it names one. The result points to it.
CheckOptions check_options(const MachineRequest& request, const std::optional<MachineSpec>& machine,
                           std::optional<double> min_busbw_bytes_per_second);

struct CompareRequest {
  ReadRequest logs;  // the base and the new side, or logs that hold variants; no files if the two lists are given
  std::vector<InputFile> base;
  std::vector<InputFile> changed;
  std::vector<InputFile> base_evidence;  // debug logs, whose timings aren't samples
  std::vector<InputFile> changed_evidence;
  std::optional<std::string> by;  // the label that names the variants
  std::string reference;
  std::optional<double> same_within_percent;
  std::optional<double> unstable_cv_percent;
  MachineRequest machine;
};
Comparisons compare(const CompareRequest& request, const Context& context = {});

struct FitRequest {
  ReadRequest logs;
  MachineRequest machine;
  bool from_datasheet = false;
  ParameterChoice parameters;
  std::map<std::string, std::string> columns;  // a key of the machine, and the column that sets it for each run
  std::vector<InputFile> test_logs;
  std::vector<std::pair<std::string, std::string>> test_where;  // a column, and values with commas between them
};
Fit fit(const FitRequest& request, const Context& context = {});

/// Leaves a report in the run folder. A stop ends the running cases, and leaves the folder fit to resume.
PlanRun run(PlanRequest request, const Context& context = {});
/// The error for a run that a full disk cut short, to be thrown once what it did measure has been shown.
void throw_if_unwritten(const PlanRun& run);
/// That of the verdict, or 1 for a dry run of a plan that is impossible.
int exit_status_of(const PlanRun& run);

RecordOutcome record(const RecordRequest& request, const Context& context = {});

}  // namespace ringside::commands
