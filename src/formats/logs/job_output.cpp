#include "formats/logs/job_output.h"

#include <array>

#include "formats/logs/scan.h"
#include "formats/logs/sources.h"

namespace ringside {
namespace {

/// What launchers, shells and MPI print when a process dies. A job that was cancelled is only cut off.
constexpr auto crash_phrases = std::to_array<std::string_view>(
    {"Exited with exit code", "exited with non-zero status", "exited on signal", "Segmentation fault", "(core dumped)",
     "BAD TERMINATION", "MPI_ABORT was invoked", "Fatal error in ", "Out Of Memory", "oom-kill", "oom_kill"});

bool read_test_failure(std::string_view line, LogFile& file) {
  if (line.starts_with("NCCL failure ") || line.starts_with("Cuda failure ")) {
    file.facts.add(Topic::failure, "", line, file.place);
    return true;
  }
  const std::string_view front = scan::before(line, ": Test ");
  const std::string_view what = line.substr(std::min(front.size() + 2, line.size()));
  constexpr auto kinds = std::to_array<std::string_view>(
      {"Test NCCL failure", "Test CUDA failure", "Test HIP failure", "Test timeout", "Test failure"});
  if (std::none_of(kinds.begin(), kinds.end(), [&](auto kind) { return what.starts_with(kind); })) return false;
  // " .. HOST pid 7: Test failure FILE:LINE" only repeats a failure on its way up.
  const bool echo = what.starts_with("Test failure");
  if (!echo || !(file.facts.has(Topic::failure) || file.facts.has(Topic::wrong_data)))
    file.facts.add(Topic::failure, "", what, file.place, scan::last_word(scan::before(front, " pid ")));
  return true;
}

void read_crash(std::string_view line, LogFile& file) {
  if (file.run_is_complete || file.facts.has(Topic::failure)) return;
  if (std::any_of(crash_phrases.begin(), crash_phrases.end(), [&](auto part) { return scan::has(line, part); }))
    file.facts.add(Topic::failure, "", line, file.place);
}

void read_export(std::string_view line, LogFile& file) {
  while (scan::skip(line, "+")) line = trim(line);
  const bool unsets = scan::skip(line, "unset ");
  if (!unsets && !scan::skip(line, "export ")) return;
  for (const std::string_view word : split_blanks(scan::before(line.substr(0, FactSet::longest_value), " #"))) {
    std::string setting(word);
    std::erase_if(setting, [](char c) { return c == '\'' || c == '"'; });
    const std::string name(scan::before(setting, "="));
    if (unsets) {
      file.exports.erase(name);
    } else if (name != setting && is_tuning_variable(name) && file.exports.size() < FactSet::most_facts_per_topic) {
      file.exports[name] = {std::string(scan::after(setting, "=")), file.place};
    }
  }
}

}  // namespace

void JobOutput::take_debug_output(BareLine& line) {
  if (file_.debug.take(line.words, file_.place, file_.facts)) has_debug_output_ = true;
}

void JobOutput::take(std::string_view /*printed*/, const BareLine& line) {
  if (read_test_failure(line.words, file_)) {
    has_failed_test_ = true;
  } else {
    read_crash(line.words, file_);
  }
  read_export(line.words, file_);
}

void JobOutput::finish() {
  if (!file_.logs.runs.empty() || (!has_failed_test_ && !has_debug_output_)) return;
  file_.place.line = 0;
  file_.end_run(file_.new_run(has_failed_test_ ? "nccl-tests" : "nccl-debug"));
  if (has_failed_test_) return;
  file_.logs.evidence.push_back(std::move(file_.logs.runs.back()));
  file_.logs.runs.pop_back();
}

bool is_tuning_variable(std::string_view name) {
  constexpr auto families = std::to_array<std::string_view>({"NCCL_", "RCCL_", "OFI_NCCL_", "FI_", "UCX_"});
  if (scan::has(name, "SECRET") || scan::has(name, "TOKEN") || scan::has(name, "PASSWORD")) return false;
  return std::any_of(families.begin(), families.end(), [&](auto family) { return name.starts_with(family); }) &&
         !name.starts_with("NCCL_DEBUG") && !name.starts_with("FI_LOG");
}

}  // namespace ringside
