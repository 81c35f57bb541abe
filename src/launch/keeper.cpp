// Signalling a process group isn't enough: Open MPI gives each rank a group of its own, and a killed mpirun leaves
// its local ranks running. As a subreaper, the keeper inherits every orphan beneath it, and so can find them all.
// Boost.Process can do neither that nor end a job whose parent was killed, and it needs Boost.Filesystem.
#include "launch/keeper.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/text.h"
#include "core/units.h"
#include "launch/process.h"

namespace ringside {
namespace {

constexpr double launcher_grace_seconds = 5;
/// A process that is stuck in a driver can't be killed, and must not hold up the next case for ever.
constexpr double orphan_grace_seconds = 5;

[[noreturn]] void become_command(const CommandLine& command) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  // A launcher may signal its own group.
  setpgid(0, 0);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) std::signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execute(command);
}

/// The fourth field of /proc/PID/stat, after a name in brackets that may hold anything.
std::optional<std::int64_t> parent_of_process(std::int64_t pid) {
  std::array<char, 256> line{};
  const int file = open(text("/proc/{}/stat", pid).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return std::nullopt;
  const bool has_line = read(file, line.data(), line.size() - 1) > 0;
  close(file);
  const std::string_view words = has_line ? line.data() : "";
  const std::vector<std::string_view> fields = split_blanks(words.substr(words.rfind(')') + 1));
  return fields.size() > 1 ? to_integer(fields[1]) : std::nullopt;
}

void kill_own_children() {
  DIR* const folder = opendir("/proc");
  if (folder == nullptr) return;
  while (const dirent* entry = readdir(folder)) {
    const std::optional<std::int64_t> pid = to_integer(entry->d_name);
    if (pid && parent_of_process(*pid) == getpid()) kill(static_cast<pid_t>(*pid), SIGKILL);
  }
  closedir(folder);
}

/// Collects the children that have ended, noting the status of `child`. False if there are no others.
bool reap_children(pid_t child, std::optional<int>& child_status) {
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended == child) child_status = exit_status_of(status);
  }
  return ended == 0;
}

}  // namespace

void keep(const CommandLine& command, int output, pid_t parent) {
  setsid();
  prctl(PR_SET_NAME, "keeper");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != parent) _exit(127);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  const pid_t child = fork();
  if (child == 0) become_command(command);
  if (child < 0) _exit(127);

  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGTERM);
  sigaddset(&awaited, SIGCHLD);
  const timespec tick{0, 20'000'000};
  std::optional<int> status;
  std::optional<double> deadline;
  while (reap_children(child, status) && !status && (!deadline || steady_seconds() < *deadline)) {
    if (sigtimedwait(&awaited, nullptr, deadline ? &tick : nullptr) != SIGTERM || deadline) continue;
    kill(child, SIGTERM);
    deadline = steady_seconds() + launcher_grace_seconds;
  }
  deadline = steady_seconds() + orphan_grace_seconds;
  while (reap_children(child, status) && steady_seconds() < *deadline) {
    kill_own_children();
    sigtimedwait(&awaited, nullptr, &tick);
  }
  _exit(status.value_or(128 + SIGKILL));
}

}  // namespace ringside
