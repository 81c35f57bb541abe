#include "launch/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <list>

#include "core/cancel.h"
#include "core/text.h"
#include "launch/keeper.h"

namespace ringside {
namespace {

constexpr std::size_t pipe_chunk_bytes = 64 << 10;
constexpr std::size_t max_brief_bytes = 4 << 20;  // sinfo has a line for each node and partition
constexpr std::size_t max_brief_commands = 32;

volatile std::sig_atomic_t interruption_seen = 0;

[[noreturn]] void fail_to_start() { throw InputError(text("cannot start a process: {}", std::strerror(errno))); }

}  // namespace

Process::Process(const CommandLine& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
  // If it is ignored, as a parent may have left it, exit statuses are thrown away.
  std::signal(SIGCHLD, SIG_DFL);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t self = getpid();
  keeper_ = fork();
  if (keeper_ == 0) {
    close(ends[0]);
    keep(command, ends[1], self);
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  close(ends[1]);
  output_ = ends[0];
  if (keeper_ < 0) {
    close(output_);
    fail_to_start();
  }
  fcntl(output_, F_SETFL, O_NONBLOCK);
}

Process::~Process() {
  stop();
  for (read(); !exit_status_; read()) wait_for_any({this});
  close(output_);
}

std::string Process::read() {
  if (exit_status_) return "";
  std::string words(pipe_chunk_bytes, '\0');
  const ssize_t count = ::read(output_, words.data(), words.size());
  words.resize(std::max<ssize_t>(count, 0));
  // The keeper holds the pipe open until it exits. A process that couldn't be killed may hold it longer.
  int status = 0;
  if (count <= 0 && waitpid(keeper_, &status, count == 0 ? 0 : WNOHANG) == keeper_) {
    exit_status_ = exit_status_of(status);
    words.resize(pipe_chunk_bytes);
    words.resize(std::max<ssize_t>(::read(output_, words.data(), words.size()), 0));
  }
  return words;
}

void Process::stop() {
  if (!exit_status_) kill(keeper_, SIGTERM);
}

void Process::wait_for_any(const std::vector<const Process*>& processes) {
  std::vector<pollfd> pipes;
  for (const Process* process : processes) {
    if (!process->exit_status_) pipes.push_back({process->output_, POLLIN, 0});
  }
  if (!pipes.empty()) poll(pipes.data(), pipes.size(), 100);
}

std::vector<BriefResult> run_briefly(const std::vector<CommandLine>& commands, double seconds) {
  struct Brief {
    Brief(const CommandLine& command, BriefResult& into, double until)
        : process(command), result(into), deadline(until) {}
    Process process;
    BriefResult& result;
    double deadline;
  };
  std::vector<BriefResult> results(commands.size());
  std::list<Brief> running;
  for (std::size_t next = 0; (next < commands.size() || !running.empty()) && !interrupted();) {
    for (; next < commands.size() && running.size() < max_brief_commands; ++next) {
      running.emplace_back(commands[next], results[next], steady_seconds() + seconds);
    }
    std::vector<const Process*> processes;
    for (const Brief& one : running) processes.push_back(&one.process);
    Process::wait_for_any(processes);
    running.remove_if([](Brief& one) {
      one.result.output += one.process.read().substr(0, max_brief_bytes - one.result.output.size());
      one.result.exit_status = one.process.exit_status();
      return one.result.exit_status || steady_seconds() > one.deadline;
    });
  }
  return results;
}

BriefResult run_briefly(const CommandLine& command) { return run_briefly(std::vector{command}, 10).front(); }

std::string last_words_of(std::string_view output) {
  constexpr std::size_t longest = 200;
  std::string words = "no output";
  for (const std::string_view line : split(output, '\n')) {
    if (std::any_of(line.begin(), line.end(), [](unsigned char c) { return std::isalnum(c); }))
      words = line.substr(0, longest);
  }
  std::replace_if(words.begin(), words.end(), [](unsigned char c) { return std::iscntrl(c); }, ' ');
  return words;
}

InterruptionGuard::InterruptionGuard() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto before = std::signal(number, [](int) { interruption_seen = 1; });
    if (number == SIGHUP && before == SIG_IGN) std::signal(number, SIG_IGN);
    handlers_before_.emplace_back(number, before);
  }
}

InterruptionGuard::~InterruptionGuard() {
  for (const auto& [number, handler] : handlers_before_) std::signal(number, handler);
  interruption_seen = 0;
}

bool interrupted() { return interruption_seen != 0 || cancel_token().stop_requested(); }

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void execute(const CommandLine& command) {
  for (const auto& [name, value] : command.environment) setenv(name.c_str(), value.c_str(), 1);
  std::vector<std::string> words = command.words;
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execvp(pointers[0], pointers.data());
  dprintf(STDERR_FILENO, "%s cannot be started: %s\n", pointers[0], std::strerror(errno));
  _exit(127);
}

int exit_status_of(int status) { return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status); }

}  // namespace ringside
