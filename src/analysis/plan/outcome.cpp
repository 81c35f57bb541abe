#include "analysis/plan/outcome.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "analysis/plan/attempts.h"
#include "analysis/plan/checked_cases.h"
#include "analysis/plan/learnt_design.h"
#include "analysis/plan/scan.h"
#include "analysis/plan/untested.h"
#include "analysis/stages/judge_folder.h"
#include "core/code.h"
#include "core/text.h"
#include "formats/plans/case_logs.h"
#include "hardware/node_places.h"

namespace ringside {
namespace {

void add_all(Findings& findings, const Findings& more) { findings.insert(findings.end(), more.begin(), more.end()); }

/// Nodes alone have only each other to be held against where a typed threshold is for pairs, or where they have one
/// rank.
Verdict verdict_in_scan(CheckedCase& one) {
  const Judgement* main = one.main_run();
  const bool bare = one.planned->nodes == 1 && main != nullptr &&
                    (one.planned->ranks() == 1 || (!main->expected_busbw_gbs && !one.threshold_gbs));
  if (bare) one.excuse([](const Finding& finding) { return role_of(finding.code) == Role::doubt; });
  return one.verdict(bare);
}

/// `sampled` gets the case of each sample.
Scan scan_of(const Manifest& manifest, std::vector<CheckedCase>& cases, std::vector<std::size_t>& sampled) {
  Scan scan{.tolerance = manifest.scan_tolerance};
  for (const PlanHost& host : manifest.hosts) scan.hosts.push_back(host.name);
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const Case& one = *cases[i].planned;
    if (!one.has_log() || one.state == CaseState::interrupted) continue;
    const std::vector<std::size_t> hosts = host_numbers(one, manifest.hosts, manifest.path_of(manifest_file_name));
    const Judgement* main = cases[i].main_run();
    scan.title = name_of(one.collective);
    scan.samples.push_back(
        {std::minmax(hosts.front(), hosts.back()),
         verdict_in_scan(cases[i]),
         main != nullptr && one.ranks() > 1 ? main->plateau_busbw_gbs : std::nullopt,
         one.retest,
         {manifest.path_of(one.log_name()), 1},
         main != nullptr && std::count(main->codes.begin(), main->codes.end(), Code::below_expected) > 0});
    sampled.push_back(i);
  }
  return scan;
}

class PlanJudge {
 public:
  PlanJudge(const Manifest& manifest, const PlanOverrides& overrides) : manifest_(manifest), overrides_(overrides) {
    const bool staged = manifest.kind == Plan::Kind::staged && overrides.logs.where.empty();
    stages::JudgedFolder judged =
        staged ? stages::judge_folder(manifest, overrides) : stages::JudgedFolder{check_cases(manifest, overrides)};
    checked_ = std::move(judged.checked);
    outcome_.checked.findings = std::move(judged.findings);
    outcome_.staged = std::move(judged.outcome);
    for (const CheckedCase& one : checked_.cases) {
      const Judgement* main = one.planned->debug ? nullptr : one.main_run();
      outcome_.cases.push_back(
          {one.verdict(one.planned->debug), main != nullptr ? main->peak_busbw_gbs : std::nullopt, one.threshold_gbs});
    }
    for (std::size_t i = 0; i < judged.verdicts.size(); ++i) outcome_.cases[i].verdict = judged.verdicts[i];
  }

  PlanOutcome judge() {
    // A part of a scan or of an experiment is only so many runs.
    const bool whole = overrides_.logs.where.empty();
    if (whole && manifest_.kind == Plan::Kind::scan) judge_scan();
    if (whole && manifest_.kind == Plan::Kind::experiment) judge_experiment();
    Findings& findings = outcome_.checked.findings;
    const Findings of_cases = findings_of_cases(checked_.cases);
    if (whole) add_findings_of_no_case(of_cases);
    add_all(findings, checked_.notes);
    add_missing_cases();

    Verdict& verdict = outcome_.checked.verdict;
    verdict = std::max({verdict, verdict_given_proof(findings), verdict_given_proof(checked_.joint)});
    for (const CaseOutcome& one : outcome_.cases) verdict = std::max(verdict, one.verdict);
    add_all(findings, outcome_.compared.findings);
    add_all(findings, of_cases);
    add_all(findings, checked_.joint);
    sort_findings(findings);
    for (std::size_t i = 0; i < checked_.cases.size(); ++i) add_runs(checked_.cases[i], outcome_.cases[i].verdict);
    if (!outcome_.staged.stages.empty()) {
      outcome_.checked.staged = std::make_shared<const stages::StagedCluster>(
          stages::StagedCluster{outcome_.staged, manifest_.staging, host_names_of(manifest_.hosts)});
    }
    if (checked_.machine) outcome_.checked.places = read_node_places(*checked_.machine);
    return std::move(outcome_);
  }

 private:
  void judge_scan() {
    std::vector<std::size_t> sampled;
    ScanResult scan = analyse_scan(scan_of(manifest_, checked_.cases, sampled));
    bool any_own_fault = false;
    for (std::size_t i = 0; i < sampled.size(); ++i) {
      const ScanResult::Sample sample = scan.samples[i];
      outcome_.cases[sampled[i]].verdict = sample.verdict;
      any_own_fault = any_own_fault || (!sample.explained && sample.verdict >= Verdict::fail);
      // Of a slow node's own findings, the causes that its log shows still help.
      checked_.cases[sampled[i]].excuse([&](const Finding& one) {
        if (one.severity == Severity::info)
          return role_of(one.code) != Role::proof && one.code != Code::machine_guessed;
        const bool shown_cause = role_of(one.code) == Role::cause && one.code != Code::suspects;
        return sample.explained && (sample.verdict != Verdict::fail || !shown_cause);
      });
    }
    // One run's log can't tell a node from the fabric, and calls the nodes by other names than the plan's.
    for (CheckedCase& one : checked_.cases) {
      for (Judgement& judged : one.runs) {
        for (Finding& finding : judged.findings) finding.blames = false;
      }
    }
    std::erase_if(checked_.joint, [&](const Finding& one) { return !any_own_fault || one.severity == Severity::info; });
    for (Finding& finding : checked_.joint) finding.blames = false;
    outcome_.checked.matrices = std::move(scan.matrices);
    add_all(outcome_.checked.findings, scan.findings);
  }

  /// A variant may be meant to be slow, so only validity and what was asked for count against a case.
  bool counts_in_experiment(const Finding& finding, bool invalid) const {
    if (finding.severity == Severity::info) return false;
    return invalid || role_of(finding.code) == Role::failure || finding.code == Code::below_threshold ||
           finding.code == Code::threshold_not_checked ||
           (finding.code == Code::below_expected && overrides_.check.min_share);
  }

  void judge_experiment() {
    Logs valid;
    bool all_valid = true;
    for (std::size_t i = 0; i < checked_.cases.size(); ++i) {
      CheckedCase& one = checked_.cases[i];
      const bool invalid = outcome_.cases[i].verdict == Verdict::invalid;
      one.excuse([&](const Finding& finding) { return !counts_in_experiment(finding, invalid); });
      outcome_.cases[i].verdict = one.verdict(true);
      all_valid = all_valid && !invalid;
      if (!invalid) append(valid, {one.logs.runs, one.logs.evidence});
    }
    checked_.joint.clear();
    const CompareOptions options =
        compare_options_of(manifest_, overrides_, checked_.machine ? &*checked_.machine : nullptr);
    try {
      outcome_.compared = compare_variants(valid, "variant", "", options);
      outcome_.checked.verdict = verdict_of(outcome_.compared);
    } catch (const InputError& error) {
      outcome_.checked.findings.push_back(
          {Code::nothing_compared, all_valid ? Severity::error : Severity::warning,
           text("No variant could be compared: {}.", error.what()),
           "A variant and its reference each need a finished run, with a size in common."});
    }
  }

  /// A measurement outranks the ceiling, and `check` says the same of each case that did miss such a threshold.
  Findings early_findings(const Findings& of_cases) const {
    Findings findings;
    const CheckOptions& given = overrides_.check;
    const bool outdated = find_code(of_cases, Code::impossible_threshold) != nullptr || given.machine != nullptr ||
                          given.min_busbw_bytes_per_second || given.min_share || !given.guess_settings.empty();
    for (Finding finding : manifest_.findings) {
      const bool impossible = finding.code == Code::impossible_threshold;
      if (impossible) finding.severity = Severity::warning;
      if (!impossible || !outdated) findings.push_back(std::move(finding));
    }
    return findings;
  }

  /// These keep their hosts from passing, however well their cases went.
  void add_findings_of_no_case(const Findings& of_cases) {
    Findings findings = early_findings(of_cases);
    add_all(findings, untested_hosts_of(manifest_));
    add_earlier_failures(manifest_, findings);
    if (manifest_.kind != Plan::Kind::experiment)
      add_all(findings, doubts_about_design(manifest_, checked_, overrides_.check));
    std::vector<Verdict>& verdicts = outcome_.staged.hosts;
    for (const Finding& finding : findings) {
      if (verdict_given_proof({finding}) == Verdict::pass) continue;
      const std::set<std::string> named(finding.hosts.begin(), finding.hosts.end());
      for (std::size_t host = 0; host < verdicts.size(); ++host) {
        if (named.empty() || named.contains(manifest_.hosts[host].name))
          verdicts[host] = std::max(verdicts[host], Verdict::unjudged);
      }
    }
    add_all(outcome_.checked.findings, findings);
  }

  void add_missing_cases() {
    const std::vector<CheckedCase>& cases = checked_.cases;
    // To the stages, a case that failed or was skipped is a result.
    const auto is_missing = [](const CheckedCase& one) {
      const CaseState state = one.planned->state;
      return one.planned->stage ? state == CaseState::planned || state == CaseState::interrupted
                                : state != CaseState::finished;
    };
    const auto first = std::find_if(cases.begin(), cases.end(), is_missing);
    if (first == cases.end()) return;
    const Case& one = *first->planned;
    outcome_.checked.findings.push_back(
        {Code::cases_missing, Severity::warning,
         text("{} of the plan's {} did not finish.{}", std::count_if(first, cases.end(), is_missing),
              counted(std::ssize(manifest_.cases), "case"),
              one.reason.empty() ? "" : text(" {}: {}.", one.label, one.reason)),
         text("To run only those: ringside run --resume {}", shell_word(manifest_.folder))});
  }

  /// A case's main run shows the case's verdict, and no other run a worse one.
  void add_runs(CheckedCase& one, Verdict verdict) {
    std::vector<Judgement>& runs = outcome_.checked.runs;
    if (!one.planned->has_log() && !one.planned->debug) {
      runs.push_back(
          {.run = run_of_missing_case(manifest_, *one.planned), .verdict = verdict, .codes = {Code::cases_missing}});
    }
    const Judgement* main = one.main_run();
    const bool from_another = std::any_of(one.runs.begin(), one.runs.end(),
                                          [&](const Judgement& judged) { return judged.verdict == verdict; });
    for (Judgement& judged : one.runs) {
      judged.verdict = &judged == main && !from_another ? verdict : std::min(judged.verdict, verdict);
      runs.push_back(std::move(judged));
    }
  }

  const Manifest& manifest_;
  const PlanOverrides& overrides_;
  CheckedCases checked_;
  PlanOutcome outcome_{.checked = {.verdict = Verdict::pass}};
};

}  // namespace

std::vector<std::size_t> host_numbers(const Case& one, const std::vector<PlanHost>& hosts, const std::string& file) {
  std::vector<std::size_t> numbers;
  for (const PlanHost& host : one.hosts) {
    const auto found = std::find_if(hosts.begin(), hosts.end(), [&](auto& known) { return known.name == host.name; });
    if (found != hosts.end()) numbers.push_back(found - hosts.begin());
  }
  if (numbers.empty() || numbers.size() != one.hosts.size())
    throw InputError({file}, text("the plan no longer has the hosts of the case {}", in_quotes(one.id)));
  return numbers;
}

CompareOptions compare_options_of(const Manifest& manifest, const PlanOverrides& overrides,
                                  const MachineSpec* machine) {
  const CompareOptions usual;
  return {overrides.same_within_percent.value_or(manifest.same_within_percent.value_or(usual.same_within_percent)),
          overrides.unstable_cv_percent.value_or(manifest.unstable_cv_percent.value_or(usual.unstable_cv_percent)),
          machine};
}

PlanOutcome planned_outcome(const Manifest& manifest, Findings findings) {
  add_all(findings, untested_hosts_of(manifest));
  sort_findings(findings);
  PlanOutcome outcome{.checked = {.verdict = Verdict::planned, .findings = std::move(findings)}};
  for (const Case& one : manifest.cases) outcome.cases.push_back({.threshold_gbs = one.threshold.busbw_gbs});
  return outcome;
}

std::vector<NodePair> scan_retests(const Manifest& manifest) {
  CheckedCases checked = check_cases(manifest, {});
  std::vector<std::size_t> sampled;
  return analyse_scan(scan_of(manifest, checked.cases, sampled)).retests;
}

PlanOutcome judge_plan(const Manifest& manifest, const PlanOverrides& overrides) {
  if (manifest.cases.empty() && manifest.kind != Plan::Kind::staged)
    throw InputError({manifest.path_of(manifest_file_name)}, "the manifest has no cases");
  return PlanJudge(manifest, overrides).judge();
}

}  // namespace ringside
