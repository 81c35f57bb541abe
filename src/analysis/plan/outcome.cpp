#include "analysis/plan/outcome.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "analysis/plan/scan.h"
#include "analysis/plan/thresholds.h"
#include "core/code.h"
#include "core/text.h"
#include "formats/plans/case_logs.h"

namespace ringside {
namespace {

/// Checks the logs, together where their cases have the same NICs, and gives each case the verdict of its worst run.
PlanOutcome checked_cases(const Manifest& manifest, const MachineSpec* machine, Logs& all) {
  PlanOutcome outcome;
  std::map<std::optional<int>, Logs> by_nics;
  std::map<std::string, std::size_t> case_of_log;
  for (const Case& one : manifest.cases) {
    const Logs logs = read_case_logs(manifest, one);
    case_of_log[manifest.path_of(one.log_name())] = outcome.cases.size();
    // A debug run gives no runs to judge, and counts by how it ended.
    outcome.cases.push_back({one.state == CaseState::finished ? Verdict::pass : Verdict::invalid});
    if (one.has_log()) append(by_nics[machine != nullptr ? nics_of_case(one) : std::nullopt], logs);
    append(all, logs);
  }
  for (const auto& [nics, logs] : by_nics) {
    const MachineSpec spec = machine != nullptr ? with_nics_at_most(*machine, nics) : MachineSpec{};
    const Check checked = check(logs, {.machine = machine != nullptr ? &spec : nullptr});
    outcome.findings.insert(outcome.findings.end(), checked.findings.begin(), checked.findings.end());
    outcome.checked.runs.insert(outcome.checked.runs.end(), checked.runs.begin(), checked.runs.end());
  }
  std::set<std::size_t> has_world_run;
  for (const Judgement& judged : outcome.checked.runs) {
    const std::size_t number = case_of_log.at(judged.run.place.file);
    if (manifest.cases[number].debug) continue;
    CaseOutcome& one = outcome.cases[number];
    one.verdict = std::max(one.verdict, judged.verdict);
    const bool main = judged.run.group == "world" ? has_world_run.insert(number).second : !one.peak_busbw_gbs;
    if (main) one.peak_busbw_gbs = judged.peak_busbw_gbs;
  }
  return outcome;
}

/// A scan has its own verdict on nodes and pairs, from retests that `check` can't tell from other runs.
void keep_only_causes(PlanOutcome& outcome) {
  const std::set<Code> replaced = {Code::below_expected,  Code::below_threshold, Code::slow_node,
                                   Code::slow_groups,     Code::slow_path,       Code::slow_pair,
                                   Code::unfinished_pairs};
  std::erase_if(outcome.findings,
                [&](auto& one) { return one.severity == Severity::info || replaced.contains(one.code); });
}

/// The best result of each node alone, and of each pair.
std::vector<NodeMatrix> scan_matrices(const std::vector<ScanSample>& samples, const ScanResult& scan,
                                      const Plan& plan) {
  std::map<std::pair<std::size_t, std::size_t>, NodeMatrix::Cell> best;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const ScanSample& one = samples[i];
    if (one.valid && !one.busbw_gbs) continue;
    const NodeMatrix::Cell cell{one.first, one.second, one.valid ? one.busbw_gbs : std::nullopt, one.place,
                                scan.slow[i]};
    NodeMatrix::Cell& kept = best.try_emplace({one.first, one.second}, cell).first->second;
    if (cell.busbw_gbs > kept.busbw_gbs) kept = cell;
  }
  NodeMatrix empty{.title = std::string(name_of(plan.tests.front().collective))};
  for (const PlanHost& host : plan.hosts) empty.hosts.push_back(host.name);
  std::vector<NodeMatrix> matrices(2, empty);
  for (const auto& [nodes, cell] : best) matrices[nodes.first == nodes.second ? 0 : 1].cells.push_back(cell);
  std::erase_if(matrices, [](const NodeMatrix& matrix) { return matrix.cells.empty(); });
  return matrices;
}

std::vector<ScanSample> scan_samples(const Manifest& manifest, const Plan& plan, const PlanOutcome& outcome,
                                     std::vector<std::size_t>& case_numbers) {
  std::vector<ScanSample> samples;
  for (std::size_t i = 0; i < manifest.cases.size(); ++i) {
    const Case& one = manifest.cases[i];
    if (!one.has_log() || one.state == CaseState::interrupted) continue;
    const std::vector<std::size_t> hosts = host_numbers(one, plan);
    samples.push_back({hosts.front(),
                       hosts.back(),
                       outcome.cases[i].verdict != Verdict::invalid,
                       one.ranks() > 1 ? outcome.cases[i].peak_busbw_gbs : std::nullopt,
                       one.threshold.busbw_gbs,
                       one.retest,
                       {manifest.path_of(one.log_name()), 1}});
    case_numbers.push_back(i);
  }
  return samples;
}

ScanResult judge_scan(const Manifest& manifest, const Plan& plan, PlanOutcome& outcome) {
  keep_only_causes(outcome);
  std::vector<std::size_t> numbers;
  const std::vector<ScanSample> samples = scan_samples(manifest, plan, outcome, numbers);
  ScanResult scan = analyse_scan(samples, plan);
  outcome.checked.matrices = scan_matrices(samples, scan, plan);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    Verdict& verdict = outcome.cases[numbers[i]].verdict;
    if (verdict != Verdict::invalid) verdict = scan.slow[i] ? Verdict::fail : Verdict::pass;
  }
  outcome.findings.insert(outcome.findings.begin(), scan.findings.begin(), scan.findings.end());
  return scan;
}

void judge_experiment(const Manifest& manifest, const Logs& logs, const CompareOptions& options, PlanOutcome& outcome) {
  std::set<std::string> invalid_logs;
  for (std::size_t i = 0; i < manifest.cases.size(); ++i) {
    const Case& one = manifest.cases[i];
    Verdict& verdict = outcome.cases[i].verdict;
    if (verdict == Verdict::invalid) invalid_logs.insert(manifest.path_of(one.log_name()));
    // A variant may be meant to switch something off, which `check` holds against it.
    if (verdict == Verdict::fail && !(outcome.cases[i].peak_busbw_gbs < one.threshold.busbw_gbs))
      verdict = Verdict::pass;
  }
  std::erase_if(outcome.findings, [&](const Finding& one) {
    const bool about_invalid = !one.evidence.empty() && invalid_logs.contains(one.evidence.front().file);
    return one.code != Code::below_threshold && (!about_invalid || one.severity == Severity::info);
  });
  Logs valid = logs;
  std::erase_if(valid.runs, [&](const Run& run) { return invalid_logs.contains(run.place.file); });
  try {
    Comparisons compared = compare_variants(valid, "variant", "", options);
    outcome.findings.insert(outcome.findings.end(), compared.findings.begin(), compared.findings.end());
    outcome.comparisons = std::move(compared.comparisons);
    if (compared.verdict == Change::slower) outcome.verdict = Verdict::fail;
  } catch (const InputError& error) {
    outcome.verdict = Verdict::invalid;
    outcome.findings.push_back({Code::nothing_compared, Severity::error,
                                text("No variant could be compared: {}.", error.what()),
                                "A variant and its reference each need a finished run, with a size in common."});
  }
}

std::optional<Finding> missing_cases_finding(const Manifest& manifest) {
  const std::vector<Case>& cases = manifest.cases;
  const auto is_missing = [](const Case& one) { return one.state != CaseState::finished; };
  const auto missing = std::count_if(cases.begin(), cases.end(), is_missing);
  if (missing == 0) return std::nullopt;
  const Case& first = *std::find_if(cases.begin(), cases.end(), is_missing);
  const std::string why = first.reason.empty() ? "" : text(" {}: {}.", first.label, first.reason);
  return Finding{Code::cases_missing, Severity::warning,
                 text("{} of the plan's {} did not finish.{}", missing, counted(std::ssize(cases), "case"), why),
                 text("To run only those: ringside run --resume {}", shell_word(manifest.folder))};
}

}  // namespace

std::vector<std::size_t> host_numbers(const Case& one, const Plan& plan) {
  std::vector<std::size_t> numbers;
  for (const PlanHost& host : one.hosts) {
    const auto found =
        std::find_if(plan.hosts.begin(), plan.hosts.end(), [&](auto& known) { return known.name == host.name; });
    if (found != plan.hosts.end()) numbers.push_back(found - plan.hosts.begin());
  }
  if (numbers.empty() || numbers.size() != one.hosts.size()) {
    throw InputError({plan.file}, text("the plan no longer has the hosts of the case {}", in_quotes(one.id)));
  }
  return numbers;
}

CompareOptions compare_options_of(const Plan& plan, const MachineSpec* machine) {
  const CompareOptions usual;
  return {plan.same_within_percent.value_or(usual.same_within_percent),
          plan.unstable_cv_percent.value_or(usual.unstable_cv_percent), machine};
}

PlanOutcome planned_outcome(const Manifest& manifest, std::vector<Finding> findings) {
  sort_findings(findings);
  return {.findings = std::move(findings), .cases = std::vector<CaseOutcome>(manifest.cases.size())};
}

std::vector<std::pair<std::size_t, std::size_t>> scan_retests(const Manifest& manifest, const Plan& plan) {
  Logs logs;
  PlanOutcome outcome = checked_cases(manifest, nullptr, logs);
  return judge_scan(manifest, plan, outcome).retests;
}

PlanOutcome judge_plan(const Manifest& manifest, const Plan& plan, const std::optional<MachineSpec>& machine,
                       std::vector<Finding> findings) {
  Logs logs;
  const MachineSpec* const spec = machine ? &*machine : nullptr;
  PlanOutcome outcome = checked_cases(manifest, plan.kind == Plan::Kind::acceptance ? spec : nullptr, logs);
  outcome.verdict = Verdict::pass;
  if (plan.kind == Plan::Kind::scan) judge_scan(manifest, plan, outcome);
  if (plan.kind == Plan::Kind::experiment) judge_experiment(manifest, logs, compare_options_of(plan, spec), outcome);
  for (const CaseOutcome& one : outcome.cases) outcome.verdict = std::max(outcome.verdict, one.verdict);

  // A measurement outranks the ceiling: `check` has said the same of each case that did miss such a threshold.
  const auto impossible = [](const Finding& one) { return one.code == Code::impossible_threshold; };
  if (std::any_of(outcome.findings.begin(), outcome.findings.end(), impossible)) std::erase_if(findings, impossible);
  for (Finding& one : findings) one.severity = impossible(one) ? Severity::warning : one.severity;
  outcome.findings.insert(outcome.findings.begin(), findings.begin(), findings.end());
  if (const std::optional<Finding> missing = missing_cases_finding(manifest)) outcome.findings.push_back(*missing);
  sort_findings(outcome.findings);
  if (!outcome.findings.empty() && outcome.findings.front().severity == Severity::error) {
    outcome.verdict = std::max(outcome.verdict, Verdict::fail);
  }
  return outcome;
}

}  // namespace ringside
