#include "analysis/plan/folders.h"

#include <algorithm>
#include <filesystem>
#include <iterator>

#include "analysis/plan/checked_cases.h"
#include "formats/plans/manifest_file.h"

namespace ringside {
namespace {

std::vector<std::string> run_folders_inside(const std::string& path) {
  namespace fs = std::filesystem;
  std::vector<std::string> folders;
  std::error_code error;
  for (fs::recursive_directory_iterator at(path, error), end; !error && at != end; at.increment(error)) {
    std::error_code ignored;
    const bool hidden = at->path().filename().string().starts_with('.');
    const bool found = !hidden && at->is_directory(ignored) && is_run_folder(at->path());
    if (found) folders.push_back(at->path());
    if (found || hidden) at.disable_recursion_pending();
  }
  std::sort(folders.begin(), folders.end());
  return folders;
}

void leave_out(Logs& logs, const std::vector<std::string>& folders) {
  const auto inside = [&](const Place& place) {
    return std::any_of(folders.begin(), folders.end(),
                       [&](const std::string& folder) { return place.file.starts_with(folder + "/"); });
  };
  for (std::vector<Run>* runs : {&logs.runs, &logs.evidence})
    std::erase_if(*runs, [&](const Run& run) { return inside(run.place); });
  std::erase_if(logs.notes, [&](const Finding& note) {
    return !note.evidence.empty() && std::all_of(note.evidence.begin(), note.evidence.end(), inside);
  });
}

void add_check(Check& whole, Check part) {
  whole.verdict = std::max(whole.verdict, part.verdict);
  if (!whole.places) whole.places = part.places;
  whole.staged = whole.runs.empty() && !whole.job ? part.staged : nullptr;
  std::move(part.findings.begin(), part.findings.end(), std::back_inserter(whole.findings));
  std::move(part.runs.begin(), part.runs.end(), std::back_inserter(whole.runs));
  std::move(part.matrices.begin(), part.matrices.end(), std::back_inserter(whole.matrices));
}

}  // namespace

Check check_logs_and_run_folders(const std::vector<InputFile>& files, const PlanOverrides& overrides) {
  std::vector<std::string> folders;
  std::vector<InputFile> others;
  for (const InputFile& file : files) {
    if (!file.contents && is_run_folder(file.name)) {
      folders.push_back((std::filesystem::path(file.name) / manifest_file_name).parent_path());
      continue;
    }
    others.push_back(file);
    if (file.contents) continue;
    for (std::string& folder : run_folders_inside(file.name)) folders.push_back(std::move(folder));
  }
  Logs logs = read_logs(others, overrides.logs);
  if (folders.empty()) return check(logs, overrides.check);

  leave_out(logs, folders);
  const bool bare = logs.runs.empty() && logs.evidence.empty() && logs.job.empty();
  Check whole =
      bare ? Check{.verdict = verdict_given_proof(logs.notes), .findings = logs.notes} : check(logs, overrides.check);
  for (const std::string& folder : folders) add_check(whole, judge_plan(read_manifest(folder), overrides).checked);
  if (whole.runs.empty() && !overrides.logs.where.empty()) refuse_empty_selection(files, overrides.logs);
  sort_findings(whole.findings);
  return whole;
}

Comparisons compare_experiment(const Manifest& manifest, const PlanOverrides& overrides) {
  PlanOutcome outcome = judge_plan(manifest, overrides);
  Comparisons result = std::move(outcome.compared);
  const Verdict verdict = outcome.checked.verdict;
  result.findings = std::move(outcome.checked.findings);
  result.invalid = verdict == Verdict::invalid;
  // A case that misses its threshold is slower than it should be.
  if (verdict == Verdict::fail) result.verdict = Change::slower;
  if (verdict == Verdict::unjudged) result.verdict = std::max(result.verdict, Change::unjudged);
  return result;
}

}  // namespace ringside
