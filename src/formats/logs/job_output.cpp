#include "formats/logs/job_output.h"

#include <algorithm>
#include <utility>

#include "formats/logs/fatal_lines.h"
#include "formats/logs/scan.h"
#include "formats/logs/sources.h"
#include "records/secrets.h"

namespace ringside {

void JobOutput::take_debug_output(BareLine& line) {
  if (file_.debug.take(line.words, file_.place, file_.facts)) has_debug_output_ = true;
}

void JobOutput::add_failure(std::string_view message, std::optional<int> rank, std::string_view host,
                            const Place& place) {
  // Thousands of ranks print the same message but for its numbers. Those must not crowd out the one that differs.
  constexpr int most_alike = 32;
  std::string pattern(message.substr(0, FactSet::longest_value));
  std::erase_if(pattern, is_digit);
  if (failure_counts_.size() < FactSet::most_facts_per_topic && ++failure_counts_[pattern] > most_alike &&
      file_.facts.has(Topic::failure))
    return;
  file_.facts.add(Topic::failure, rank ? std::to_string(*rank) : "", message, place, host);
}

/// nccl-tests' "HOST: Test NCCL failure FILE:LINE 'TEXT'" and its like, which any rank may print.
bool JobOutput::take_test_failure(std::string_view line) {
  if (line.starts_with("NCCL failure ") || line.starts_with("Cuda failure ")) {
    file_.facts.add(Topic::failure, "", line, file_.place);
    return true;
  }
  const std::string_view front = scan::before(line, ": Test ");
  const std::string_view what = line.substr(std::min(front.size() + 2, line.size()));
  if (!scan::starts_with_any(
          what, {"Test NCCL failure", "Test CUDA failure", "Test HIP failure", "Test timeout", "Test failure"}))
    return false;
  // " .. HOST pid 7: Test failure FILE:LINE" only repeats a failure on its way up.
  const bool echo = what.starts_with("Test failure");
  if (!echo || !(file_.facts.has(Topic::failure) || file_.facts.has(Topic::wrong_data)))
    file_.facts.add(Topic::failure, "", what, file_.place, scan::last_word(scan::before(front, " pid ")));
  return true;
}

/// Python's. PyTorch ends an NCCL error with "Last error:" and NCCL's last warning, which is often all that says why.
bool JobOutput::take_traceback(std::string_view printed, std::string_view line) {
  constexpr std::int64_t most_lines_between = 50;  // of other ranks
  const std::optional<int> rank = torch_rank_in(printed);
  const bool announced = last_error_line_ > 0 && rank == last_error_rank_ &&
                         file_.place.line <= last_error_line_ + (rank ? most_lines_between : 1);
  if (scan::skip(line, "Last error:")) {
    last_error_line_ = trim(line).empty() ? file_.place.line : 0;
    last_error_rank_ = rank;
    if (last_error_line_ == 0) file_.facts.add(Topic::warning, "", trim(line), file_.place);
  } else if (line == "--- Logging error ---" || line.starts_with("Exception ignored ")) {
    in_survived_traceback_ = true;
  } else if (in_survived_traceback_ && (line.starts_with("Traceback (") || is_exception(line, true))) {
    in_survived_traceback_ = line.starts_with("Traceback (");
  } else if (scan::has(line, "will restart worker group")) {
    file_.facts.add(Topic::note, restart_note, line, file_.place);
  } else if (scan::has(line, "Traceback (most recent call last)")) {
    if (!traceback_) traceback_ = file_.place;
  } else if (is_exception(line, traceback_.has_value())) {
    has_exception_ = true;
    add_failure(line, rank, "", file_.place);
    const std::string_view version = scan::leading_version(scan::word_after(line, "NCCL version "));
    if (!version.empty()) file_.facts.add(Topic::library_version, "", version, file_.place);
  } else if (announced && !line.starts_with("Exception raised from")) {
    last_error_line_ = 0;
    file_.facts.add(Topic::warning, "", line, file_.place);
  } else {
    return false;
  }
  return true;
}

/// Open MPI explains its troubles in paragraphs between two lines of dashes.
bool JobOutput::take_help_block(std::string_view line) {
  constexpr std::size_t shortest_rule = 60;
  if (line.size() >= shortest_rule && line.find_first_not_of('-') == std::string_view::npos) {
    // Two paragraphs may share one line of dashes, so each such line both ends one and begins one.
    end_help_block();
    help_start_ = file_.place;
    return true;
  }
  if (!help_start_ || help_.size() > FactSet::longest_value) return false;
  help_.append(help_.empty() ? "" : " ").append(scan::single_spaced(line.substr(0, FactSet::longest_value)));
  return false;
}

void JobOutput::end_help_block() {
  const std::string block = std::exchange(help_, {});
  if (!help_start_ || !is_fatal_help(block)) return;
  add_failure(block, std::nullopt, scan::word_after(block, "Local host: "), {help_start_->file, help_start_->line + 1});
}

/// A job script's "+ export NCCL_ALGO=Ring" and "+ unset NCCL_ALGO".
void JobOutput::take_export(std::string_view line) {
  while (scan::skip(line, "+")) line = trim(line);
  const bool unsets = scan::skip(line, "unset ");
  if (!unsets && !scan::skip(line, "export ")) return;
  for (const std::string_view word : split_blanks(scan::before(line.substr(0, FactSet::longest_value), " #"))) {
    std::string setting(word);
    std::erase_if(setting, [](char c) { return c == '\'' || c == '"'; });
    const std::string name(scan::before(setting, "="));
    if (unsets) {
      file_.exports.erase(name);
    } else if (name != setting && is_tuning_variable(name) && file_.exports.size() < FactSet::most_facts_per_topic) {
      file_.exports[name] = {std::string(scan::after(setting, "=")), file_.place};
    }
  }
}

void JobOutput::take(std::string_view printed, const BareLine& line) {
  std::string_view words = line.words;
  if (take_help_block(words) || ports_.take(printed, file_.place, file_.facts)) return;
  if (scan::skip(words, "# error:")) {
    if (!trim(words).empty()) file_.facts.add(Topic::warning, remark_subject, trim(words), file_.place);
    return;
  }
  // A script that is echoed or quoted may mention any error.
  if (words.starts_with('+') || words.starts_with("export ") || words.starts_with("unset ")) return take_export(words);
  watchdog_.take(printed, file_.place);
  if (take_traceback(printed, words)) return;
  if (take_test_failure(words)) {
    has_failed_test_ = true;
  } else if (const std::optional<FatalLine> fatal = fatal_line_in(printed, words)) {
    add_failure(fatal->message, fatal->rank, fatal->host, file_.place);
  } else if (const std::string_view warning = library_warning_in(words); !warning.empty()) {
    file_.facts.add(Topic::warning, "libfabric", warning, file_.place);
  } else {
    file_.debug.continue_warning(words, file_.place, file_.facts);
  }
}

void JobOutput::finish() {
  end_help_block();
  ports_.finish(file_.facts);
  if (traceback_ && !has_exception_) add_failure("a Python traceback that is cut off", std::nullopt, "", *traceback_);
  std::vector<Run>& runs = file_.logs.runs;
  const bool has_no_table = runs.empty();
  const bool died = file_.facts.has(Topic::failure);
  if (has_no_table && !has_debug_output_ && !died && !file_.facts.has(Topic::port)) return;
  if (has_no_table) {
    file_.place.line = 0;
    file_.add_exports();
    file_.end_run(file_.new_run(has_failed_test_ ? "nccl-tests" : job_output_tool));
  }
  // What follows the last table is still part of its job.
  Run& last = runs.back();
  if (died) last.status = RunStatus::failed;
  for (Fact& fact : file_.facts.take()) last.facts.push_back(std::move(fact));
  for (const Wait& wait : watchdog_.waits()) last.facts.push_back(fact_of(wait));
  if (!has_no_table || has_failed_test_) return;
  file_.logs.evidence.push_back(std::move(last));
  runs.pop_back();
}

bool is_tuning_variable(std::string_view name) {
  return is_known_setting(name) &&
         scan::starts_with_any(name, {"NCCL_", "RCCL_", "OFI_NCCL_", "FI_", "UCX_", "HSA_"}) &&
         !scan::starts_with_any(name, {"NCCL_DEBUG", "FI_LOG"});
}

}  // namespace ringside
