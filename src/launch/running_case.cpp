#include "launch/running_case.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "core/units.h"

namespace ringside {
namespace {

constexpr std::size_t longest_remembered_line = 4096;

bool sounds_like_error(std::string_view line) {
  const std::string words = lower(line);
  if (line.starts_with('#') || words.find(" info ") != std::string::npos) return false;
  const auto signs = {"ringside-bench:", "more processes", "error",   "fail",    "unable", "cannot",
                      "not enough",      "not found",      "unknown", "invalid", "denied", "refused"};
  return std::any_of(signs.begin(), signs.end(),
                     [&](const char* sign) { return words.find(sign) != std::string::npos; });
}

/// A row begins with its size. A job that hangs may go on printing warnings.
bool has_table_row(std::string_view output) {
  const std::vector<std::string_view> lines = split(output, '\n');
  return std::any_of(lines.begin(), lines.end(),
                     [](std::string_view line) { return to_integer(line.substr(0, line.find(' '))).has_value(); });
}

/// From what srun says while a job or a step waits for its nodes or is refused them, and when it has them.
bool is_queued_after(std::string_view line, bool queued) {
  const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
  if (!line.starts_with("srun: ")) return queued && trim(line).empty();
  if (has("has been allocated") || has("Step created")) return false;
  return queued || has("queued and waiting") || has("step creation temporarily disabled") ||
         has("Unable to allocate resources") || has("Unable to create step") || has("Unable to confirm allocation") ||
         has("has expired");
}

}  // namespace

void RunningCase::look_for_complaint(std::string_view words) {
  for (const char c : words) {
    if (has_complained_ && !case_.queued) return;
    if (c != '\n') {
      if (open_line_.size() < longest_remembered_line) open_line_ += c;
      continue;
    }
    case_.queued = is_queued_after(open_line_, case_.queued);
    if (!has_complained_) {
      has_complained_ = sounds_like_error(open_line_);
      if (!trim(open_line_).empty() && !open_line_.starts_with("---")) complaint_ = open_line_;
    }
    open_line_.clear();
  }
}

RunningCase::RunningCase(Case& one, const std::string& log_path, double timeout_seconds, const Secrets& secrets)
    : case_(one), secrets_(secrets), log_(log_path), timeout_seconds_(timeout_seconds) {
  // This is what stays in the manifest if we are killed.
  one.state = CaseState::interrupted;
  one.reason = "it was interrupted";
  one.started = utc_time();
  for (const CommandLine& command : one.busy_commands) busy_.emplace_back(command);
}

std::vector<const Process*> RunningCase::processes() const {
  std::vector<const Process*> all;
  for (const Busy& busy : busy_) all.push_back(&busy.process);
  if (benchmark_) all.push_back(&*benchmark_);
  return all;
}

void RunningCase::stop(CaseState state, const std::string& reason) {
  if (stopped_as_) return;
  stopped_as_ = state;
  case_.reason = reason;
  if (benchmark_) benchmark_->stop();
}

bool RunningCase::watch_busy_processes() {
  bool spinning = true;
  for (Busy& busy : busy_) {
    busy.output += busy.process.read();
    if (busy.process.exit_status())
      stop(CaseState::failed, "its busy process ended: " + last_words_of(secrets_.hidden(busy.output)));
    spinning = spinning && ("\n" + busy.output).find("\nbusy") != std::string::npos;
  }
  return spinning;
}

bool RunningCase::advance() {
  if (watch_busy_processes() && !benchmark_ && !stopped_as_) benchmark_.emplace(case_.command);
  if (benchmark_) {
    const std::string words = benchmark_->read();
    log_.write(words);
    look_for_complaint(words);
    if (case_.cycles > 0 && has_table_row(words)) last_row_seconds_ = case_.seconds;
  }
  case_.seconds = std::round((steady_seconds() - start_) * 1000) / 1000;
  if (benchmark_ ? benchmark_->exit_status().has_value() : stopped_as_.has_value()) {
    end();
    return true;
  }
  // A burn-in may take as long as it keeps printing rows.
  if (case_.cycles > 0 && case_.seconds <= timeout_seconds_ + last_row_seconds_) return false;
  if (case_.seconds > timeout_seconds_) {
    stop(CaseState::timed_out, text("it was {} at the time-out of {:g} s",
                                    case_.queued ? "still in Slurm's queue" : "stopped", timeout_seconds_));
  }
  return false;
}

void RunningCase::end() {
  busy_.clear();
  log_.sync();
  if (benchmark_) case_.exit_status = benchmark_->exit_status();
  case_.state = stopped_as_.value_or(case_.exit_status == 0 ? CaseState::finished : CaseState::failed);
  if (stopped_as_) return;
  look_for_complaint("\n");
  case_.reason = case_.exit_status == 0 ? ""
                                        : text("exit status {} ({})", case_.exit_status.value_or(0),
                                               last_words_of(secrets_.hidden(complaint_)));
}

}  // namespace ringside
