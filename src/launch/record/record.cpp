#include "launch/record/record.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "core/cancel.h"
#include "core/error.h"
#include "core/text.h"
#include "launch/process.h"
#include "launch/record/preload.h"

namespace ringside {
namespace {

/// Beside the trace, where the ranks of other nodes can reach it too.
class JournalFolder {
 public:
  explicit JournalFolder(const std::string& trace) : path(std::filesystem::absolute(trace + ".XXXXXX")) {
    if (mkdtemp(path.data()) == nullptr) throw InputError({trace}, text("cannot be written: {}", std::strerror(errno)));
  }
  JournalFolder(const JournalFolder&) = delete;
  JournalFolder& operator=(const JournalFolder&) = delete;
  ~JournalFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path;
};

/// Holds back the signals that would end us before the command has ended and the journals are removed.
class HeldSignals {
 public:
  HeldSignals() {
    // If it is ignored, as a parent may have left it, exit statuses are thrown away.
    std::signal(SIGCHLD, SIG_DFL);
    sigemptyset(&held);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGCHLD}) {
      struct sigaction action = {};
      sigaction(number, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&held, number);
    }
    pthread_sigmask(SIG_BLOCK, &held, &before);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }

  sigset_t held{};
  sigset_t before{};
};

[[noreturn]] void become_recorded_command(const CommandLine& command, bool keep_output_free,
                                          const HeldSignals& signals) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  for (const int number : {SIGINT, SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
  pthread_sigmask(SIG_SETMASK, &signals.before, nullptr);
  if (keep_output_free) dup2(STDERR_FILENO, STDOUT_FILENO);
  execute(command);
}

RecordOutcome wait_for_recorded_command(pid_t child, const HeldSignals& signals) {
  RecordOutcome outcome;
  int status = 0;
  // In a program with other threads, one of those may be given the SIGCHLD.
  const timespec tick{0, 100'000'000};
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    const bool signalled = sigtimedwait(&signals.held, &signal, &tick) >= 0 && signal.si_signo != SIGCHLD;
    if (!signalled && (outcome.interrupted || !cancel_token().stop_requested())) continue;
    outcome.interrupted = true;
    // The terminal has told the command itself, and a second signal would make mpirun abandon its ranks.
    if (signal.si_code != SI_KERNEL) kill(child, SIGTERM);
  }
  outcome.status = exit_status_of(status);
  return outcome;
}

}  // namespace

RecordOutcome record_program(const RecordRequest& request) {
  const std::string rank_folder = std::filesystem::absolute(request.trace + "_files").lexically_normal();
  // Better now than after a long run.
  if (std::filesystem::is_directory(request.trace)) {
    throw InputError({request.trace}, "is a folder; expected the path of a file after -o");
  }
  if (std::filesystem::exists(rank_folder) && !std::filesystem::is_directory(rank_folder)) {
    throw InputError({rank_folder}, "is in the way of the folder for the ranks' files; choose another name with -o");
  }
  const HeldSignals signals;
  const JournalFolder journals(request.trace);
  const CommandLine command = with_recorder(request.command, request.mpi, journals.path);
  const pid_t child = fork();
  if (child < 0) throw InputError(text("cannot start a process: {}", std::strerror(errno)));
  if (child == 0) become_recorded_command(command, request.keep_output_free, signals);
  RecordOutcome outcome = wait_for_recorded_command(child, signals);
  if (outcome.interrupted || (outcome.status != 0 && !recording_is_complete(journals.path))) return outcome;
  outcome.recording = write_recording({.journal_folder = journals.path,
                                       .list_path = request.trace,
                                       .rank_folder = rank_folder,
                                       .flops_per_second = request.flops_per_second});
  return outcome;
}

}  // namespace ringside
