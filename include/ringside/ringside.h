#pragma once

// Ringside's library. Everything in this header keeps working in later releases; structs may gain members at
// their end. All functions are safe to call from several threads.
//
// Members of the options are named after the program's options. A result's member `json` is all that the command
// prints with `--format json`.

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

namespace ringside::api {

/// Bad input, or a request that can't run. The message is the one that the program would print.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  std::string file;       // empty if no file is at fault
  std::int64_t line = 0;  // 0 for the file as a whole
};

/// Thrown once a Context's stop has been requested.
class Cancelled : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// How to follow a long call and how to stop it. Any member may be left empty.
struct Context {
  std::function<void(double)> progress;             // the fraction done; from any one thread at a time
  std::function<void(const std::string&)> message;  // a line that the program would print on standard error
  std::stop_token stop;
};

/// A path, or a file that is held in memory.
struct File {
  File(std::string path) : name(std::move(path)) {}
  File(const char* path) : name(path) {}
  /// `name` is what errors and findings call it. The contents may be compressed, as a file's may.
  static File in_memory(std::string name, std::string contents);

  std::string name;
  std::shared_ptr<const std::string> contents;  // null for a path
};

std::string version();

/// KEY and VALUE as `--set` takes them. `nodes` and `ranks_per_node` are keys too, and so are SimGrid's options.
using Settings = std::vector<std::pair<std::string, std::string>>;

/// A machine never changes, and is cheap to copy.
class Machine {
 public:
  /// `name` is a built-in machine, a YAML file or a SimGrid platform.
  explicit Machine(const std::string& name, const Settings& settings = {});
  /// From the text of a YAML file or of a SimGrid platform. `name` is what errors call it.
  static Machine from_text(std::string text, const Settings& settings = {}, std::string name = "machine");

  std::string name() const;
  int nodes() const;
  int ranks() const;
  /// Its levels, and every value that a setting can change.
  std::string json() const;
  /// A file that reads back as this machine. A SimGrid platform has none.
  std::string yaml() const;

 private:
  Machine() = default;
  friend struct Access;
  struct Loaded;
  std::shared_ptr<const Loaded> loaded_;
};

/// The built-in ones.
std::vector<Machine> machines();

/// One size of a run. Sizes and bandwidths have nccl-tests' meaning; `gbs` is 10^9 bytes per second.
struct Row {
  std::uint64_t total_bytes = 0;
  double seconds = 0;
  std::optional<double> algbw_gbs;
  std::optional<double> busbw_gbs;
  std::string algorithm;              // empty where unknown
  std::string bottleneck;             // of a predicted row, in words
  std::optional<double> min_seconds;  // over the ranks of a measurement, or the seeds of a prediction
  std::optional<double> max_seconds;
};

/// One collective at one scale, predicted or measured.
struct Run {
  std::string collective;  // empty where unknown
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::string group;
  std::map<std::string, std::string> labels;
  std::string status;  // "ok", "failed" or "truncated"
  std::vector<Row> rows;
};

struct Finding {
  std::string code;
  std::string severity;  // "info", "warning" or "error"
  std::string message;
  std::string next_step;
  std::vector<std::string> evidence;  // "FILE:LINE"
  std::vector<int> ranks;             // those that it is about
  std::vector<std::string> hosts;
};

/// Empty and zero leave the choice to the machine's library.
struct PredictOptions {
  std::string algorithm;
  std::string protocol;
  int channels = 0;
  std::string grid;
  std::string group = "world";
  std::string placement;
  std::string method;
  int ranks = 0;
  int seeds = 0;
  std::string schedule;       // a schedule file, to check and time in place of an algorithm
  std::string save_schedule;  // a file to write the synthesised schedule of the largest size to
  int calls = 0;              // of MPI, issued back to back
};

/// One run, or one for each algorithm if that is "all".
std::vector<Run> predict(const Machine& machine, const std::string& collective,
                         const std::vector<std::uint64_t>& total_bytes, const PredictOptions& options = {},
                         const Context& context = {});

struct StepOptions {
  int sequence = 0;
  int global_batch = 0;
  /// The layout, the software and the GPU, by the names of their options: {"tp", "8"}, {"precision", "fp8"}.
  Settings settings;
  std::optional<double> measured_seconds;
  Settings measured_at;
  std::string timeline;  // a file to write
};

struct StepLayout {
  int dp = 1;
  int tp = 1;
  int pp = 1;
  int cp = 1;
  int ep = 1;
  double seconds = 0;
  double memory_bytes = 0;  // of the fullest GPU
  bool fits = false;
};

struct Step {
  std::vector<StepLayout> layouts;  // the fastest first; if none fits, the one that needs least memory
  std::string json;
};

/// `model` is a config.json or the name of a built-in model. The machine keeps its size.
Step step(const Machine& machine, const File& model, const StepOptions& options, const Context& context = {});

struct ReplayOptions {
  std::string hostfile;      // empty for the hosts in their order
  double tolerance = 0.001;  // 0 for full precision
  Settings algorithms;       // a collective, and the algorithm for it
  std::string timeline;      // a file to write
  std::string method;        // empty for the default
  std::string groups;        // of Chakra traces: a JSON file
  std::optional<int> ranks;
  std::string dialect;  // empty to recognise it
  std::string gpu;      // that computes the kernels of a Chakra trace; empty for the machine's
};

struct RankTime {
  std::string host;
  double compute_seconds = 0;
  double transfer_seconds = 0;
  double waiting_seconds = 0;
};

struct Replay {
  bool valid = true;  // false after a deadlock, or collectives that don't match; the findings say which
  double seconds = 0;
  std::uint64_t messages = 0;
  std::vector<RankTime> ranks;
  std::vector<Finding> findings;
  std::string json;
};

/// `trace` is anything that `ringside replay` takes. The machine keeps its size, and so must hold the ranks.
Replay replay(const Machine& machine, const std::string& trace, const ReplayOptions& options = {},
              const Context& context = {});

/// Replays several applications that share the machine. `apps` is the file that `--apps` takes.
Replay replay_apps(const Machine& machine, const std::string& apps, const ReplayOptions& options = {},
                   const Context& context = {});

/// Writes `trace` to the file `output` in the dialect that today's SimGrid reads, and gives its number of ranks.
int convert(const std::string& trace, const std::string& output, const Context& context = {});

/// The first three supply what a log lacks.
struct ReadOptions {
  std::string collective;
  std::optional<int> ranks;
  std::optional<int> nodes;
  Settings columns;  // Ringside's name for a CSV column, and the file's
  Settings where;    // a column or a label, and a value to keep
};

struct Log {
  std::vector<Run> runs;
  std::vector<Finding> findings;  // unreadable rows, skipped files and inferred collectives
};

/// `path` is anything that `ringside read` takes.
Log read_log(const std::string& path, const ReadOptions& options = {});
Log read_logs(const std::vector<File>& logs, const ReadOptions& options = {}, const Context& context = {});

/// Of `check`, `compare`, `history`, `run` and `tune`.
struct Judgement {
  std::string verdict;  // such as "pass", "fail", "slower" or "unjudged"
  int exit_status = 3;  // the program's: 0 if shown to be good, 1 if shown to be bad, 3 if it can't tell
  std::vector<int> blamed_ranks;
  std::vector<std::string> blamed_hosts;
  std::vector<Finding> findings;
  std::string json;
};

struct CheckOptions {
  std::optional<Machine> machine;  // without one, it is guessed from the logs
  std::optional<double> min_busbw_gbs;
  std::optional<double> min_percent;
  std::string algorithm;
  ReadOptions read;
  std::string timeline;  // a file to write, from a training job's traces
};

Judgement check(const std::vector<File>& logs, const CheckOptions& options = {}, const Context& context = {});

struct CompareOptions {
  std::optional<Machine> machine;
  std::optional<double> same_within_percent;
  std::optional<double> unstable_above_percent;
  std::vector<File> base_evidence;  // debug logs, whose timings aren't samples
  std::vector<File> new_evidence;
  ReadOptions read;
};

/// Several logs on one side are repeats.
Judgement compare(const std::vector<File>& base, const std::vector<File>& changed, const CompareOptions& options = {},
                  const Context& context = {});
/// Splits the runs by the column or label `by`, and compares each variant with `reference`. For an experiment's run
/// folder both may be empty.
Judgement compare_variants(const std::vector<File>& logs, const std::string& by, const std::string& reference,
                           const CompareOptions& options = {}, const Context& context = {});

struct HistoryOptions {
  std::optional<int> last;
  std::optional<double> same_within_percent;
  ReadOptions read;
  std::optional<Machine> machine;  // that the newest point is held against; without one, it is guessed from the logs
  std::optional<double> min_busbw_gbs;
};

/// One log or folder for each point in time, or one folder that holds them.
Judgement history(const std::vector<File>& points, const HistoryOptions& options = {}, const Context& context = {});

struct FitOptions {
  std::vector<std::string> free;  // KEY or KEY=LEAST:MOST
  std::vector<std::string> hold;  // keys, or "all"
  bool from_datasheet = false;
  Settings set_from;  // a key of the machine, and the CSV column that sets it
  std::vector<File> test;
  Settings test_where;  // a column, and values with commas between them
  ReadOptions read;
};

struct Fit {
  Machine machine;
  std::map<std::string, double> constants;  // by key; in seconds, bytes or bytes per second where they have a unit
  std::vector<Finding> findings;
  std::string json;
};

Fit fit(const Machine& machine, const std::vector<File>& logs, const FitOptions& options = {},
        const Context& context = {});

struct TuneOptions {
  std::vector<std::string> collectives;  // allreduce if there are none
  std::optional<std::string> sizes;      // FIRST:LAST:FACTOR
  std::optional<std::string> hosts;      // as Slurm lists them
  std::optional<std::string> programs;
  std::optional<int> replicates;
  std::optional<double> same_within_percent;
};

struct Tuning {
  Judgement judgement;
  bool measured = false;   // otherwise its gains are only predicted
  Settings environment;    // the variables that gain, and lose at no size
  std::string tuner_file;  // the text for NCCL's example tuner plugin; empty if it would hold no gain
  std::string plan;        // the text of a proposal's plan
};

/// Proposes settings, and the plan that measures them.
Tuning tune(const Machine& machine, const TuneOptions& options = {}, const Context& context = {});

struct TuneRunOptions {
  std::optional<Machine> machine;  // in place of the plan's
  std::optional<double> same_within_percent;
};

/// Keeps the gains that the run folder of that plan bears out.
Tuning tune_run(const std::string& folder, const TuneRunOptions& options = {}, const Context& context = {});

// The next two start other programs. Meanwhile they handle SIGINT, SIGTERM and SIGHUP as the program does, and then
// throw Cancelled; so only one may run at a time. The recorder is looked for beside the calling program and in
// ../lib/ringside.

struct RunOptions {
  bool dry_run = false;
  bool resume = false;
  std::string folder;   // in which the run folder is made
  std::string machine;  // in place of the plan's
  Settings settings;
  // The options of these names, as they are typed. Those from `tool` on are for the plan "accept".
  std::vector<std::string> hosts;
  std::string hostfile;
  std::string leaves;
  std::string tool;
  std::string programs;
  std::string gpus_per_node;
  std::string burn_in;
  std::string launcher;
  std::string launcher_options;
  std::string container;
};

Judgement run(const std::string& plan, const RunOptions& options = {}, const Context& context = {});

struct RecordOptions {
  std::optional<std::string> mpi;
  std::optional<double> flops;
};

struct Recording {
  int exit_status = 0;  // the command's
  std::string json;     // empty if the command failed and left no trace
};

Recording record(const std::vector<std::string>& command, const std::string& trace, const RecordOptions& options = {},
                 const Context& context = {});

}  // namespace ringside::api
