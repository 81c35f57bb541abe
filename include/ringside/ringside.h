#pragma once

// Ringside's library. Everything in this header keeps working in later releases; structs may gain members at
// their end. All functions are safe to call from several threads.

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ringside::api {

/// Bad input, or a request that can't run. The message is the one that the program would print.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string version();

/// KEY and VALUE as `--set` takes them. `nodes` and `ranks_per_node` are keys too, and so are SimGrid's options.
using Settings = std::vector<std::pair<std::string, std::string>>;

/// A machine never changes, and is cheap to copy.
class Machine {
 public:
  /// `name` is a built-in machine, a YAML file or a SimGrid platform.
  explicit Machine(const std::string& name, const Settings& settings = {});

  std::string name() const;
  int nodes() const;
  int ranks() const;

 private:
  friend struct Access;
  struct Loaded;
  std::shared_ptr<const Loaded> loaded_;
};

/// One size of a run. Sizes and bandwidths have nccl-tests' meaning; `gbs` is 10^9 bytes per second.
struct Row {
  std::uint64_t total_bytes = 0;
  double seconds = 0;
  std::optional<double> algbw_gbs;
  std::optional<double> busbw_gbs;
  std::string algorithm;   // empty where unknown
  std::string bottleneck;  // of a predicted row, in words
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
};

/// The members are the options of `ringside predict`; empty and zero leave the choice to the machine's library.
struct PredictOptions {
  std::string algorithm;
  std::string protocol;
  int channels = 0;
  std::string grid;
  std::string group = "world";
};

/// One run, or one for each algorithm if that is "all".
std::vector<Run> predict(const Machine& machine, const std::string& collective,
                         const std::vector<std::uint64_t>& total_bytes, const PredictOptions& options = {});

struct ReplayOptions {
  std::string hostfile;      // empty for the hosts in their order
  double tolerance = 0.001;  // 0 for full precision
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
};

/// `trace` is a list file, a merged trace or a folder. The machine keeps its size, and so must hold the ranks.
Replay replay(const Machine& machine, const std::string& trace, const ReplayOptions& options = {});

/// These supply what a log lacks.
struct ReadOptions {
  std::string collective;
  std::optional<int> ranks;
};

struct Log {
  std::vector<Run> runs;
  std::vector<Finding> findings;  // unreadable rows, skipped files and inferred collectives
};

/// `path` is anything that `ringside read` takes.
Log read_log(const std::string& path, const ReadOptions& options = {});

}  // namespace ringside::api
