#include "analysis/plan/checked_cases.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/check/matrix.h"
#include "analysis/check/merge.h"
#include "analysis/check/plateau.h"
#include "analysis/plan/settings.h"
#include "analysis/plan/thresholds.h"
#include "core/code.h"
#include "core/text.h"
#include "formats/logs/selection.h"
#include "formats/plans/case_logs.h"
#include "formats/plans/manifest_file.h"

namespace ringside {
namespace {

/// Those of a check's findings that are neither a single run's nor a reader's.
Findings joint_findings_of(const Check& checked, const Logs& logs) {
  std::set<Code> single;
  for (const Finding& note : logs.notes) single.insert(note.code);
  for (const Judgement& judged : checked.runs) {
    for (const Finding& finding : judged.findings) single.insert(finding.code);
  }
  Findings joint = checked.findings;
  std::erase_if(joint, [&](const Finding& finding) { return single.contains(finding.code); });
  return joint;
}

/// What the plan asks for is no fault. It is still worth naming where the case is too slow.
void excuse_planned_causes(CheckedCase& one) {
  const auto falls_short = [](const Finding& finding) {
    return role_of(finding.code) == Role::shortfall && finding.severity != Severity::info;
  };
  for (const Judgement& judged : one.runs) {
    if (std::any_of(judged.findings.begin(), judged.findings.end(), falls_short)) return;
  }
  one.excuse([&](const Finding& finding) { return is_asked_for(finding.code, one.planned->environment); });
}

bool is_selected_case(const Manifest& manifest, const CheckedCase& checked, const LogOptions& options) {
  if (checked.planned->has_log()) return !checked.logs.runs.empty() || !checked.logs.evidence.empty();
  std::vector<Run> runs = {run_of_missing_case(manifest, *checked.planned)};
  select_runs(runs, options);
  return !runs.empty();
}

}  // namespace

std::optional<MachineSpec> machine_to_judge_by(const Manifest& manifest, const CheckOptions& options, Findings& notes) {
  if (options.machine != nullptr) return *options.machine;
  std::optional<MachineSpec> machine;
  try {
    machine = machine_of(manifest);
  } catch (const InputError& error) {
    const bool needed = manifest.kind != Plan::Kind::experiment &&
                        std::any_of(manifest.cases.begin(), manifest.cases.end(),
                                    [](const Case& one) { return !one.threshold.busbw_gbs; });
    notes.push_back({Code::machine_differs,
                     needed ? Severity::warning : Severity::info,
                     text("The machine of this run can't be read: {}.", error.what()),
                     "Give it with --machine.",
                     {{manifest.path_of(manifest_file_name)}}});
  }
  if (!machine) return machine;
  for (const Override& change : options.guess_settings) apply(*machine, change);
  build_machine(*machine);
  return machine;
}

CheckedCase CaseReader::read(const Case& one) {
  CheckedCase checked{&one, read_case_logs(manifest_, one), {}, one.threshold.busbw_gbs};
  std::vector<Run>& runs = checked.logs.runs;
  if (!runs.empty()) {
    Run& main = runs[main_run_of(runs)];
    const std::optional<int> nics = nics_of(one, main);
    settle_threshold(checked, main, nics);
    for (Run& run : runs) {
      if (uses_gpus(manifest_.benchmark)) note_plan(run, one.environment, nics);
      if (one.round > 0) run.facts.push_back({Topic::note, scan_note, std::to_string(one.round), run.place});
    }
  }
  select_runs(runs, overrides_.logs);
  select_runs(checked.logs.evidence, overrides_.logs);
  return checked;
}

std::optional<int> CaseReader::nics_of(const Case& one, const Run& run) const {
  const std::optional<int> nics = uses_gpus(manifest_.benchmark) ? nics_in_use(one.environment, run) : std::nullopt;
  if (!nics || machine_ == nullptr || !facts_about(run.facts, Topic::network).empty()) return nics;
  // Without debug lines, only the speed can show that the list had no effect.
  try {
    return needs_more_nics(*machine_, one, *nics, peak_of(curve_of(run)).value_or(0)) ? std::nullopt : nics;
  } catch (const InputError&) {
    return nics;  // `check` says why this job doesn't fit the machine
  }
}

/// A share is predicted again if the machine or the NICs are not those that it was settled for.
void CaseReader::settle_threshold(CheckedCase& checked, Run& main, std::optional<int> nics) {
  const Case& one = *checked.planned;
  const CheckOptions& given = overrides_.check;
  const bool other_machine = given.machine != nullptr || !given.guess_settings.empty();
  const bool other_nics = uses_gpus(manifest_.benchmark) && nics != nics_named_in(one.environment);
  std::vector<std::uint64_t> sizes;
  for (const Row& row : curve_of(main)) sizes.push_back(row.total_bytes);
  if (given.min_share) {
    checked.threshold_gbs.reset();
  } else if (given.min_busbw_bytes_per_second) {
    const bool part = one.round > 0 && (one.nodes == 1 || !one.gpus.empty());
    checked.threshold_gbs = part ? std::nullopt : std::optional(*given.min_busbw_bytes_per_second / 1e9);
  } else if (one.threshold.share && checked.threshold_gbs && machine_ != nullptr && (other_machine || other_nics) &&
             !sizes.empty()) {
    const auto [peak, fresh] = peaks_.try_emplace({one.topology, one.collective, one.environment, nics, sizes.back()});
    if (fresh) peak->second = predicted_peak_gbs(*machine_, one, manifest_.benchmark, nics, sizes);
    checked.threshold_gbs = *one.threshold.share * peak->second;
  }
  std::erase_if(main.facts,
                [](const Fact& fact) { return fact.topic == Topic::note && fact.subject == threshold_note; });
  if (checked.threshold_gbs)
    main.facts.push_back({Topic::note, threshold_note, text("{}", *checked.threshold_gbs), one.threshold.place});
}

CheckOptions case_options(CheckOptions options, const std::optional<MachineSpec>& machine) {
  options.machine = machine ? &*machine : nullptr;
  if (machine) options.guess_settings.clear();
  // It takes the place of each case's threshold, and so of the prediction too.
  if (!options.min_share) options.min_busbw_bytes_per_second.reset();
  return options;
}

void finish_checking(CheckedCase& one) {
  for (Run& run : one.logs.runs) forget_plan(run);
  for (Judgement& judged : one.runs) {
    forget_plan(judged.run);
    std::erase_if(one.logs.notes,
                  [&](const Finding& note) { return find_code(judged.findings, note.code) != nullptr; });
  }
  excuse_planned_causes(one);
}

const Judgement* CheckedCase::main_run() const {
  const auto world =
      std::find_if(runs.begin(), runs.end(), [](const Judgement& one) { return one.run.group == "world"; });
  return runs.empty() ? nullptr : &*(world == runs.end() ? runs.begin() : world);
}

Verdict CheckedCase::verdict(bool proven) const {
  if (planned->state != CaseState::finished) return Verdict::invalid;
  Findings all = logs.notes;
  for (const Judgement& judged : runs) all.insert(all.end(), judged.findings.begin(), judged.findings.end());
  return proven ? verdict_given_proof(all) : verdict_of_whole(runs, logs.notes);
}

void CheckedCase::excuse(const std::function<bool(const Finding&)>& excused) {
  for (Judgement& judged : runs) {
    if (std::erase_if(judged.findings, excused) == 0) continue;
    std::erase_if(judged.codes, [&](Code code) { return find_code(judged.findings, code) == nullptr; });
    judged.verdict = verdict_of(judged.findings);
  }
}

CheckedCases check_cases(const Manifest& manifest, const PlanOverrides& overrides) {
  CheckedCases result;
  result.machine = machine_to_judge_by(manifest, overrides.check, result.notes);
  const CheckOptions options = case_options(overrides.check, result.machine);
  CaseReader reader(manifest, overrides, options.machine);
  Logs all;
  std::map<std::string, std::size_t> case_of_log;
  for (const Case& one : manifest.cases) {
    CheckedCase checked = reader.read(one);
    if (!is_selected_case(manifest, checked, overrides.logs)) continue;
    case_of_log[manifest.path_of(one.log_name())] = result.cases.size();
    append(all, checked.logs);
    result.cases.push_back(std::move(checked));
  }
  if (all.runs.empty() && all.evidence.empty()) return result;
  Check checked = check(all, options);
  result.joint = joint_findings_of(checked, all);
  for (Judgement& judged : checked.runs) {
    if (const auto number = case_of_log.find(judged.run.place.file); number != case_of_log.end())
      result.cases[number->second].runs.push_back(std::move(judged));
  }
  for (CheckedCase& one : result.cases) finish_checking(one);
  return result;
}

Findings findings_of_cases(const std::vector<CheckedCase>& cases) {
  std::vector<Judgement> runs;
  Findings notes;
  for (const CheckedCase& one : cases) {
    runs.insert(runs.end(), one.runs.begin(), one.runs.end());
    notes.insert(notes.end(), one.logs.notes.begin(), one.logs.notes.end());
  }
  return merge_findings(runs, notes);
}

}  // namespace ringside
