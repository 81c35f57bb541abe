#include "analysis/check.h"

#include <algorithm>

#include "analysis/check/gather.h"
#include "analysis/check/matrix.h"
#include "analysis/check/merge.h"
#include "analysis/check/plateau.h"
#include "analysis/check/rules.h"
#include "analysis/check/simulated_causes.h"
#include "core/code.h"
#include "core/units.h"
#include "formats/plans/case_logs.h"

namespace ringside {
namespace {

Judgement judge(Run run, CheckOptions options, SimulatedJobs& jobs, std::vector<FindingOfRun>& all) {
  const std::optional<double> planned_gbs = to_number(value_of(run.facts, Topic::note, threshold_note));
  options.threshold_of_plan = planned_gbs > 0 && !options.min_busbw_bytes_per_second;
  if (options.threshold_of_plan) options.min_busbw_bytes_per_second = planned_gbs.value_or(0) * 1e9;
  Judgement judged{.run = std::move(run)};
  Subject subject{.run = judged.run, .options = options, .curve = curve_of(judged.run)};
  subject.plateau_gbs = plateau_of(subject.curve);
  subject.expectation = expect(judged.run, subject.curve, options, jobs);
  Findings findings;
  judged.verdict = judge_run(subject, findings);
  judged.peak_busbw_gbs = peak_of(subject.curve);
  judged.plateau_busbw_gbs = subject.plateau_gbs;
  if (const Simulated* simulated = subject.simulated()) {
    judged.machine = simulated->machine;
    if (const auto& guess = subject.expectation.guess) judged.guessed = std::make_shared<MachineSpec>(guess->spec);
    judged.predicted = simulated->predicted;
    judged.algorithm = subject.expectation.algorithm;
    judged.expected_busbw_gbs = simulated->plateau_gbs;
    if (simulated->ceiling) judged.ceiling_busbw_gbs = simulated->ceiling->busbw_gbs;
  }
  for (Finding& finding : findings) {
    if (finding.severity != Severity::info && std::count(judged.codes.begin(), judged.codes.end(), finding.code) == 0)
      judged.codes.push_back(finding.code);
    all.push_back({std::move(finding), describe(judged.run), subject.share().value_or(subject.plateau_gbs.value_or(0)),
                   judged.run.place});
  }
  return judged;
}

/// The matrices say more about their slow runs than a list of suspects does.
void credit_matrices(const Findings& of_matrices, std::vector<Judgement>& runs, std::vector<FindingOfRun>& of_runs) {
  std::map<std::string, Code> codes;
  for (const Finding& finding : of_matrices) {
    if (finding.severity != Severity::error) continue;
    for (const Place& place : finding.evidence) codes.emplace(to_string(place), finding.code);
  }
  for (Judgement& judged : runs) {
    const auto code = codes.find(to_string(judged.run.place));
    if (code == codes.end()) continue;
    std::erase(judged.codes, Code::suspects);
    judged.codes.insert(judged.codes.begin(), code->second);
  }
  std::erase_if(of_runs, [&](const FindingOfRun& one) {
    return one.finding.code == Code::suspects && codes.contains(to_string(one.run));
  });
}

}  // namespace

Check check(const Logs& logs, const CheckOptions& options) {
  Check result;
  SimulatedJobs jobs;
  std::vector<FindingOfRun> of_runs;
  for (Run& run : runs_to_judge(logs)) result.runs.push_back(judge(std::move(run), options, jobs, of_runs));

  Findings joint;
  result.matrices = node_matrices(result.runs);
  for (NodeMatrix& matrix : result.matrices) explain_matrix(matrix, joint);
  credit_matrices(joint, result.runs, of_runs);
  judge_together(result.runs, joint);
  simulate_causes(result.runs, options, joint);

  // What many runs show together says more than what each shows alone.
  std::vector<FindingOfRun> all;
  for (Finding& finding : joint) {
    const bool foldable = finding.severity == Severity::info;
    all.push_back({std::move(finding), foldable ? "all" : ""});
  }
  all.insert(all.end(), of_runs.begin(), of_runs.end());
  for (const Finding& note : logs.notes)
    all.push_back({note, note.severity == Severity::info || note.code == Code::unreadable_row ? "all" : ""});
  result.findings = merge_findings(std::move(all));
  for (const Judgement& judged : result.runs) result.verdict = std::max(result.verdict, judged.verdict);
  return result;
}

}  // namespace ringside
