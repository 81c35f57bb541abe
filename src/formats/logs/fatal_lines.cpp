#include "formats/logs/fatal_lines.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "core/units.h"
#include "formats/logs/scan.h"

namespace ringside {
namespace {

constexpr auto fatal_phrases = std::to_array<std::string_view>({
    // Shells, the loader and the C++ runtime
    "Segmentation fault",
    "(core dumped)",
    "Bus error",
    "Illegal instruction",
    "error while loading shared libraries",
    "symbol lookup error",
    "not found (required by",
    "terminate called",
    "what():",
    "Fatal Python error",
    "stack smashing detected",
    "double free or corruption",
    "Too many open files",
    // ssh and the parallel shells
    "ssh: connect to host",
    "ssh: Could not resolve hostname",
    "Permission denied (publickey",
    "exited with exit code",
    ": connect timeout",
    ": command timeout",
    // Schedulers and the kernel
    "Node failure on",
    "srun: error:",
    "srun: Job step aborted",
    "srun: Force Terminated",
    "srun: sending Ctrl-C",
    "srun: forcing job termination",
    "timeout: sending signal",
    "CANCELLED AT",
    "DUE TO TIME LIMIT",
    "execve():",
    "Out Of Memory",
    "Out of memory: Kill",
    "oom-kill",
    "oom_kill",
    "OOMKilled",
    "Exceeded job memory",
    "PBS: job killed",
    "TERM_RUNLIMIT",
    "TERM_MEMLIMIT",
    "TERM_OWNER",
    "TERM_ADMIN",
    "TERM_PREEMPT",
    "TERM_CPULIMIT",
    "User defined signal 2",
    "Exited with exit code",
    "command terminated with exit code",
    "job.exception",
    // MPI's launchers and libraries
    "exited with non-zero status",
    "exited on signal",
    "died from signal",
    "exited with code ",
    "BAD TERMINATION",
    "MPI_ABORT was invoked",
    "called MPI_Abort",
    "MPI_ERRORS_ARE_FATAL",
    "*** An error occurred in",
    "MPI_ERR_",
    "Fatal error in ",
    "MPICH ERROR",
    "MPIDI_OFI_handle_cq_error",
    "Process received signal",
    "Caught signal ",
    "Caught error: ",
    "mpirun: Forwarding signal",
    "mpirun: abort is already",
    "Sending Ctrl-C to processes",
    "HYDU_create_process",
    "Host key verification failed",
    "UCX  ERROR",
    "UCX  FATAL",
    "UCX ERROR",
    "Transport retry count exceeded",
    "Error: ucp_ep_create",
    // GPUs, and nccl-tests before NCCL starts
    "CUDA error: ",
    "HIP error: ",
    "Memory access fault by GPU",
    "HW Exception by GPU",
    "HSA_STATUS_ERROR",
    "GPU has fallen off the bus",
    "Invalid number of GPUs",
    // PyTorch and other frameworks
    "Watchdog caught collective operation timeout",
    "watchdog got stuck",
    "Heartbeat monitor timed out",
    "watchdog thread terminated with exception",
    "detected by watchdog",
    "Timeout at NCCL work",
    "Received a dump signal",
    "taking the entire process down",
    "but didn't join collective",
    "failed (exitcode: ",
    "NCCL error in",
    "NCCL Error ",
    "NCCL communicator was aborted",
    "NCCL operation ncclAll",
    "exits with return code",
});

constexpr auto fatal_help_phrases = std::to_array<std::string_view>({
    "failed to TCP connect",
    "unable to reach each other",
    "unexpected process identifier",
    "has been aborted",
    "unable to reliably start",
    "lost communication with",
    "daemon has unexpectedly failed",
    "not enough slots",
    "unable to launch the specified",
    "unable to find the specified executable",
    "attempt to run as root",
    "MPI_INIT failed",
    "direct launched using",
    "RETRY EXCEEDED ERROR",
    "does not know how to route",
    "No components were able to be opened",
    "exiting improperly",
    "accepted a TCP connection from what appears",
    "more processes than cpus",
    "failed to start as expected",
});

std::optional<int> rank_at_start_of(std::string_view words) { return scan::to_rank(scan::leading_digits(words)); }

/// A shell reports a process's death in a single word, alone or after the process's number.
bool is_shell_report(std::string_view line) {
  constexpr auto signals = std::to_array<std::string_view>({"Killed", "Terminated", "Aborted"});
  if (scan::is_one_of(line, signals)) return true;
  std::string_view rest = scan::after(scan::after(line, ": line "), ":");
  return scan::all_digits(scan::take_word(rest)) && scan::is_one_of(scan::first_word(rest), signals);
}

/// A job's script survives a helper that is missing, but not its benchmark or launcher.
bool is_missing_program(std::string_view line) {
  constexpr auto programs = std::to_array<std::string_view>(
      {"_perf", "osu_", "IMB-", "ringside-bench", "mpirun", "mpiexec", "srun", "torchrun", "deepspeed", "python"});
  for (const std::string_view reason :
       {": No such file or directory", ": command not found", ": not found", ": Permission denied"}) {
    if (!line.ends_with(reason)) continue;
    const std::string_view front = line.substr(0, line.size() - reason.size());
    const std::string_view name = scan::file_name(scan::last_word(front));
    const bool by_shell = scan::has(line, ": line ") || scan::has(line, "sh: ") || scan::last_word(front) == front;
    return by_shell && !scan::has(name, ".") && scan::has_any(name, programs);
  }
  return false;
}

/// The host that a launcher or a scheduler says was lost; empty if the line names none.
std::string_view lost_host_in(std::string_view line) {
  for (const std::string_view mark : {"Node failure on ", "connect to host ", "resolve hostname ", "clush: "}) {
    if (scan::has(line, mark)) return scan::before(scan::word_after(line, mark), ":");
  }
  return line.starts_with("pdsh@") ? scan::before(scan::word_after(line, ": "), ":") : "";
}

}  // namespace

std::optional<FatalLine> fatal_line_in(std::string_view printed, std::string_view words) {
  constexpr std::size_t longest_searched = 4096;
  words = words.substr(0, longest_searched);
  if (words.starts_with('#') || scan::has_any(words, {"exited with code 0", "with exit code 0", "error: WARNING"}))
    return std::nullopt;
  if (!scan::has_any(words, fatal_phrases) && !is_shell_report(words) && !is_missing_program(words))
    return std::nullopt;
  // After a progress bar on the same line, the watchdog's prefixes have not been removed.
  if (const std::size_t at = words.find("Watchdog caught"); at != std::string_view::npos) words.remove_prefix(at);
  FatalLine fatal{.message = words, .host = lost_host_in(words), .rank = torch_rank_in(printed)};
  // "srun: error: HOST: task 3: ..." and "... process rank 3 with PID 7 on node HOST exited ...".
  if (const std::string_view rest = scan::after(words, "srun: error: "); scan::has(rest, ": task")) {
    fatal.host = scan::before(rest, ":");
    if (scan::has(rest, ": task ")) fatal.rank = rank_at_start_of(scan::after(rest, ": task "));
  } else if (scan::has(words, "process rank ")) {
    fatal.host = scan::word_after(words, " on node ");
    fatal.rank = rank_at_start_of(scan::after(words, "process rank "));
  }
  return fatal;
}

bool is_exception(std::string_view line, bool after_traceback) {
  const std::string_view name = scan::before(scan::first_word(line), ":");
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '.' || c == '_'; };
  const bool whole = name.size() == line.size() || line[name.size()] == ':';
  if (!whole || !std::all_of(name.begin(), name.end(), in_name)) return false;
  if (name.starts_with("torch.") || name.starts_with("nccl")) return name.ends_with("Error");
  return after_traceback && name != "Error" &&
         (name.ends_with("Error") || name.ends_with("Exception") || name == "KeyboardInterrupt");
}

bool is_fatal_help(std::string_view block) { return scan::has_any(block, fatal_help_phrases); }

std::string_view library_warning_in(std::string_view line) {
  if (!scan::has(line, "libfabric:") || !scan::has(line, "<warn>")) return {};
  constexpr auto troubles =
      std::to_array<std::string_view>({"prov_err", "Unresponsive", "Unreachable", "Failed to map MR", "fork support"});
  return scan::has_any(line, troubles) ? trim(scan::after(line, "<warn>")) : std::string_view();
}

std::optional<int> torch_rank_in(std::string_view printed) { return rank_at_start_of(scan::after(printed, "[rank")); }

}  // namespace ringside
