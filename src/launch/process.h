#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "records/case.h"

namespace ringside {

/// A running program, with no terminal and no input. Its standard output and error share one pipe.
/// Nothing that it starts on this machine outlives it or us, even if we are killed.
class Process {
 public:
  /// A program that can't be started says so in its output and ends with 127.
  explicit Process(const CommandLine& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  /// Stops it, and waits.
  ~Process();

  /// Gives what was printed since the last call, without waiting.
  std::string read();
  /// Known once read() has given everything. A signal counts as 128 plus its number.
  std::optional<int> exit_status() const { return exit_status_; }
  /// Sends SIGTERM, so that a launcher can end its remote ranks. SIGKILL follows after a few seconds.
  void stop();

  /// Returns when one has something to read or has ended, on a signal, or after a tenth of a second.
  static void wait_for_any(const std::vector<const Process*>& processes);

 private:
  pid_t keeper_ = -1;
  int output_ = -1;
  std::optional<int> exit_status_;
};

struct BriefResult {
  std::optional<int> exit_status;  // unknown after a time-out or an interruption
  std::string output;              // its first 4 MiB
};

/// Runs short commands, up to 32 at once, and gives each `seconds` to end.
std::vector<BriefResult> run_briefly(const std::vector<CommandLine>& commands, double seconds);
BriefResult run_briefly(const CommandLine& command);

/// The last line of a program's output that says anything, made fit for a message.
std::string last_words_of(std::string_view output);

/// While one exists, SIGINT, SIGTERM and SIGHUP only make interrupted() true. An ignored SIGHUP, as under nohup, stays
/// so.
class InterruptionGuard {
 public:
  InterruptionGuard();
  InterruptionGuard(const InterruptionGuard&) = delete;
  InterruptionGuard& operator=(const InterruptionGuard&) = delete;
  ~InterruptionGuard();

 private:
  std::vector<std::pair<int, void (*)(int)>> handlers_before_;
};

/// By one of those signals, or by this thread's cancel token.
bool interrupted();

/// Since some fixed moment; unaffected by changes of the clock.
double steady_seconds();

/// Turns a forked child into the command. If that can't be started, says so and exits with 127.
[[noreturn]] void execute(const CommandLine& command);
/// From waitpid's status. A signal counts as 128 plus its number.
int exit_status_of(int status);

}  // namespace ringside
