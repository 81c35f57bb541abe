#include "launch/running_case.h"

#include <cmath>

#include "core/text.h"

namespace ringside {
namespace {

constexpr std::size_t remembered_output_bytes = 64 << 10;

/// The first line that sounds like an error, since later ones follow from it; otherwise the last line.
std::string complaint_in(const std::string& output) {
  for (const std::string_view line : split(output, '\n')) {
    const std::string words = lower(line);
    if (line.starts_with('#') || words.find(" info ") != std::string::npos) continue;
    for (const char* sign : {"ringside-bench:", "more processes", "error", "fail", "unable", "cannot", "not enough",
                             "not found", "unknown", "invalid", "denied", "refused"}) {
      if (words.find(sign) != std::string::npos) return last_words_of(line);
    }
  }
  return last_words_of(output);
}

}  // namespace

RunningCase::RunningCase(Case& one, const std::string& log_path, double timeout_seconds)
    : case_(one), log_(log_path), timeout_seconds_(timeout_seconds) {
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
    if (busy.process.exit_status()) stop(CaseState::failed, "its busy process ended: " + last_words_of(busy.output));
    spinning = spinning && ("\n" + busy.output).find("\nbusy") != std::string::npos;
  }
  return spinning;
}

bool RunningCase::advance() {
  if (watch_busy_processes() && !benchmark_ && !stopped_as_) benchmark_.emplace(case_.command);
  if (benchmark_) {
    const std::string words = benchmark_->read();
    log_.write(words);
    if (first_output_.size() < remembered_output_bytes) first_output_ += words;
  }
  case_.seconds = std::round((steady_seconds() - start_) * 1000) / 1000;
  if (benchmark_ ? benchmark_->exit_status().has_value() : stopped_as_.has_value()) {
    end();
    return true;
  }
  if (case_.seconds > timeout_seconds_) {
    stop(CaseState::timed_out, text("it was stopped at the time-out of {:g} s", timeout_seconds_));
  }
  return false;
}

void RunningCase::end() {
  busy_.clear();
  log_.sync();
  if (benchmark_) case_.exit_status = benchmark_->exit_status();
  case_.state = stopped_as_.value_or(case_.exit_status == 0 ? CaseState::finished : CaseState::failed);
  if (stopped_as_) return;
  case_.reason = case_.exit_status == 0
                     ? ""
                     : text("exit status {} ({})", case_.exit_status.value_or(0), complaint_in(first_output_));
}

}  // namespace ringside
