#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records/plan.h"

namespace ringside {

/// A program to start, without a shell.
struct CommandLine {
  Environment environment;  // on top of the inherited one
  std::vector<std::string> words;
};

/// `word`, quoted if a POSIX shell would read anything else into it.
std::string shell_word(std::string_view word);
/// A line that does the same when pasted into a shell.
std::string to_string(const CommandLine& command);
/// The inverse of that.
CommandLine parse_command_line(std::string_view line);

/// The GPUs that one process of nccl-tests drives, given its arguments: its threads times the GPUs of each.
int gpus_per_process(const std::vector<std::string>& arguments, int gpus_per_thread);

/// How far a case got. Resuming runs all but the finished ones.
enum class CaseState : std::uint8_t { planned, skipped, interrupted, timed_out, failed, finished };
std::string_view name_of(CaseState state);
std::optional<CaseState> find_case_state(std::string_view name);

/// A launch that didn't finish, before the run was resumed.
struct Attempt {
  std::string log;  // within the run folder
  CaseState state = CaseState::interrupted;
  std::string reason;
};

/// One launch of a benchmark: what the plan asks for, the command that does it, and what came of it.
struct Case {
  std::string id;  // unique in a run, and the name of its log
  std::string label;
  std::string topology;
  Collective collective = Collective::allreduce;
  std::vector<PlanHost> hosts;
  int nodes = 1;
  int ranks_per_node = 1;
  int gpus_per_rank = 1;
  Environment environment;  // of the ranks
  std::string program;
  std::vector<std::string> arguments;
  Threshold threshold;

  PlanVariant variant;  // nameless outside an experiment
  int replicate = 0;    // from 1
  bool debug = false;   // its log is evidence, and its timings aren't samples
  int round = 0;        // the cases of one round share no GPU or NIC, and may run at once
  bool retest = false;  // a scan or a stage added it, to settle a suspicion

  std::optional<StageKind> stage;
  std::vector<int> gpus;  // those of each node to which the stage confines it; empty for all
  int cycles = 0;         // a burn-in's sweeps

  CommandLine command;
  std::vector<CommandLine> busy_commands;  // one for each host, running beside it
  // The same for a shell. The manifest keeps only these: what is started always comes from the plan.
  std::string command_text;
  std::vector<std::string> busy_command_texts;

  CaseState state = CaseState::planned;
  std::string reason;  // for any state but planned and finished
  std::string started;
  double seconds = 0;
  std::optional<int> exit_status;
  bool queued = false;  // it was still in Slurm's queue when it ended, and so says nothing of its hosts
  std::vector<Attempt> earlier_attempts;

  int processes() const { return nodes * ranks_per_node; }
  /// As the benchmark counts them: one for each GPU.
  int ranks() const { return processes() * gpus_per_rank; }
  bool has_log() const { return state != CaseState::planned && state != CaseState::skipped; }
  /// Within the run folder.
  std::string log_name() const { return (debug ? "debug/" : "logs/") + id + ".log"; }
};

/// The group of each process under the case's NCCL_TESTS_SPLIT or NCCL_TESTS_SPLIT_MASK; all 0 without them.
std::vector<std::uint64_t> groups_of_processes(const Case& one);

}  // namespace ringside
