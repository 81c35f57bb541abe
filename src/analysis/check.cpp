#include "analysis/check.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "analysis/check/gather.h"
#include "analysis/check/matrix.h"
#include "analysis/check/merge.h"
#include "analysis/check/osu_ends.h"
#include "analysis/check/plateau.h"
#include "analysis/check/rules.h"
#include "analysis/check/simulated_causes.h"
#include "analysis/training/jobs.h"
#include "core/code.h"
#include "core/progress.h"
#include "core/units.h"
#include "formats/plans/case_logs.h"
#include "hardware/node_places.h"

namespace ringside {
namespace {

constexpr double judging_share = 0.8;  // of the time; the rest goes to diagnosis

void note_codes(Judgement& judged) {
  judged.codes.clear();
  for (const Finding& finding : judged.findings) {
    if (finding.severity != Severity::info && std::count(judged.codes.begin(), judged.codes.end(), finding.code) == 0)
      judged.codes.push_back(finding.code);
  }
}

/// `witnesses` are other runs of the same hosts.
Judgement judge(Run run, const Findings& notes, const CheckOptions& options, SimulatedJobs& jobs,
                const std::vector<const Run*>& witnesses = {}) {
  Judgement judged{.run = std::move(run)};
  Subject subject(judged.run, options, jobs);
  for (const Run* witness : witnesses) {
    std::erase_if(subject.expectation.lesser,
                  [&](const LesserMachine& lesser) { return rules_out(*witness, lesser, options, jobs); });
  }
  judged.findings = judge_run(subject, notes);
  judged.verdict = verdict_of(judged.findings);
  note_codes(judged);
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
  return judged;
}

/// A lesser machine is no excuse for a slow run if another run on the same hosts is too fast for that machine.
void reconsider_lesser_machines(std::vector<Judgement>& runs, const std::vector<Findings>& notes,
                                const CheckOptions& options, SimulatedJobs& jobs) {
  constexpr std::size_t max_witnesses = 10;
  std::map<std::vector<std::string>, std::vector<const Run*>> fast_runs;
  for (const Judgement& judged : runs) {
    if (judged.run.hosts.empty() || find_code(judged.findings, Code::as_expected) == nullptr) continue;
    std::vector<const Run*>& witnesses = fast_runs[judged.run.hosts];
    if (witnesses.size() < max_witnesses) witnesses.push_back(&judged.run);
  }
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const auto witnesses = fast_runs.find(runs[at].run.hosts);
    if (witnesses != fast_runs.end() && find_code(runs[at].findings, Code::lesser_machine) != nullptr)
      runs[at] = judge(std::move(runs[at].run), notes[at], options, jobs, witnesses->second);
  }
}

/// To predict each run, in proportion.
std::vector<double> efforts_of(const std::vector<Run>& runs) {
  // Small jobs are followed more closely than large ones, and so the cost grows more slowly than the ranks.
  std::vector<double> efforts;
  efforts.reserve(runs.size());
  for (const Run& run : runs) efforts.push_back(std::sqrt(run.ranks.value_or(1)));
  return efforts;
}

/// The matrices say more about their slow runs than a list of suspects does, or a doubt about the machine.
void credit_matrices(const Findings& of_matrices, std::vector<Judgement>& runs) {
  std::map<std::string, Code> codes;
  for (const Finding& finding : of_matrices) {
    if (finding.severity != Severity::error) continue;
    for (const Place& place : finding.evidence) codes.emplace(to_string(place), finding.code);
  }
  for (Judgement& judged : runs) {
    const auto code = codes.find(to_string(judged.run.place));
    if (code == codes.end()) continue;
    std::erase_if(judged.findings, [](const Finding& one) {
      return one.code == Code::suspects || one.code == Code::lesser_machine || one.code == Code::within_model_error;
    });
    note_codes(judged);
    judged.codes.insert(judged.codes.begin(), code->second);
  }
}

/// Whether all that keeps the run from passing is that there was nothing to hold it against.
bool lacks_only_a_prediction(const Judgement& judged) {
  return judged.verdict == Verdict::unjudged &&
         std::all_of(judged.findings.begin(), judged.findings.end(), [](const Finding& finding) {
           return !is_doubt(finding) || finding.code == Code::not_predicted || finding.code == Code::one_rank ||
                  finding.code == Code::sizes_too_small;
         });
}

}  // namespace

Verdict verdict_of_whole(const std::vector<Judgement>& runs, const Findings& joint) {
  std::set<std::string_view> good_hosts;
  std::set<std::pair<std::optional<int>, std::optional<int>>> good_scales;
  std::ptrdiff_t passed = 0;
  for (const Judgement& judged : runs) {
    if (judged.verdict != Verdict::pass) continue;
    ++passed;
    good_hosts.insert(judged.run.hosts.begin(), judged.run.hosts.end());
    good_scales.emplace(judged.run.ranks, judged.run.nodes);
  }
  Verdict verdict = 2 * passed > std::ssize(runs) ? Verdict::pass : Verdict::unjudged;
  for (const Judgement& judged : runs) {
    const Run& run = judged.run;
    const bool covered =
        (good_scales.contains({run.ranks, run.nodes}) || run.ranks == 1) &&
        std::all_of(run.hosts.begin(), run.hosts.end(), [&](auto& host) { return good_hosts.contains(host); });
    if (!covered || !lacks_only_a_prediction(judged)) verdict = std::max(verdict, judged.verdict);
  }
  return std::max(verdict, verdict_given_proof(joint));
}

std::vector<Judgement> judge_each_run(const Logs& logs, const CheckOptions& options, SimulatedJobs& jobs,
                                      Findings& notes) {
  std::vector<Run> runs = runs_to_judge(logs);
  for (Finding& note : notes_on_osu_ends(runs)) notes.push_back(std::move(note));
  const std::vector<Findings> of_runs = notes_by_run(runs, notes);
  std::vector<Judgement> judged;
  judged.reserve(runs.size());
  PartsProgress progress(progress_between(options.on_progress, 0, judging_share), efforts_of(runs));
  for (std::size_t i = 0; i < runs.size(); ++i) {
    judged.push_back(judge(std::move(runs[i]), of_runs[i], options, jobs));
    progress.of_part(i)(1);
  }
  reconsider_lesser_machines(judged, of_runs, options, jobs);
  return judged;
}

Check check(const Logs& logs, const CheckOptions& options) {
  // Profiler traces outweigh the logs beside them.
  const double share_of_runs = logs.job.traces.empty() ? 1 : 0;
  CheckOptions stage = options;
  stage.on_progress = progress_between(options.on_progress, 0, share_of_runs);
  Check result;
  if (options.machine != nullptr) result.places = read_node_places(*options.machine);
  SimulatedJobs jobs;
  Findings other_notes = logs.notes;
  result.runs = judge_each_run(logs, stage, jobs, other_notes);

  Findings joint;
  result.matrices = node_matrices(result.runs);
  for (NodeMatrix& matrix : result.matrices) explain_matrix(matrix, joint);
  credit_matrices(joint, result.runs);
  doubt_hosts_behind_peers(result.runs);
  judge_together(result.runs, joint);
  simulate_causes(result.runs, options, joint, progress_between(stage.on_progress, judging_share, 1));
  joint.insert(joint.end(), other_notes.begin(), other_notes.end());
  Verdict of_job = Verdict::pass;
  if (!logs.job.empty()) {
    stage.on_progress = progress_between(options.on_progress, share_of_runs, 1);
    JudgedJob judged = judge_job(logs.job, stage, result.runs);
    for (Judgement& run : result.runs) note_codes(run);
    of_job = verdict_of(judged.findings);
    joint.insert(joint.begin(), judged.findings.begin(), judged.findings.end());
    result.job = std::make_shared<JobProfile>(std::move(judged.profile));
  }
  const bool only_job = result.job && result.runs.empty();
  result.verdict = std::max(of_job, only_job ? verdict_given_proof(joint) : verdict_of_whole(result.runs, joint));
  result.findings = merge_findings(result.runs, joint);
  return result;
}

}  // namespace ringside
