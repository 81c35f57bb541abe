#include "analysis/stages/case_book.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "analysis/check/facts.h"
#include "analysis/check/rules.h"
#include "core/code.h"
#include "core/text.h"
#include "formats/plans/case_logs.h"
#include "formats/plans/manifest_file.h"

namespace ringside::stages {
namespace {

/// The share of the prediction that a fabric gives if it is oversubscribed 4:1, less the model's error.
constexpr double least_share_by_design = 0.2;

Override places_of(const Manifest& manifest) {
  std::vector<std::vector<std::string>> leaves(manifest.staging.leaf_names.size());
  for (std::size_t host = 0; host < manifest.hosts.size(); ++host)
    leaves[manifest.staging.leaf_of_host[host]].push_back(manifest.hosts[host].name);
  std::vector<std::string> lists;
  lists.reserve(leaves.size());
  for (const std::vector<std::string>& leaf : leaves) lists.push_back(join(leaf, ","));
  return {"hosts", join(lists, " ")};
}

/// Nothing if the machine has the places already, or has no leaves to put them on.
std::optional<MachineSpec> with_places(MachineSpec spec, const Override& places) {
  if (spec.find("hosts") != nullptr) return std::nullopt;
  try {
    apply(spec, places);
    build_machine(spec);
    return spec;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::vector<Fact> learnt_ports(const Manifest& manifest) {
  const std::string path = manifest.path_of(learnt_ports_name);
  if (manifest.folder.empty() || !std::filesystem::exists(path)) return {};
  const Logs logs = read_logs({path});
  return logs.evidence.empty() ? std::vector<Fact>{} : logs.evidence.front().facts;
}

}  // namespace

CaseBook::CaseBook(const Manifest& manifest, const PlanOverrides& overrides)
    : machine(machine_to_judge_by(manifest, overrides.check, notes)),
      manifest_(manifest),
      overrides_(overrides),
      reader_(manifest, overrides, machine ? &*machine : nullptr),
      ports_(learnt_ports(manifest)) {
  for (std::size_t number = 0; number < manifest.cases.size(); ++number) {
    const Case& one = manifest.cases[number];
    if (one.stage)
      untaken_[{*one.stage, one.collective, host_names_of(one.hosts), one.gpus, one.cycles > timing_cycles}].push_back(
          number);
  }
  for (std::size_t host = 0; host < manifest.hosts.size(); ++host)
    leaf_by_name_[manifest.hosts[host].name] = manifest.staging.leaf_of_host[host];
  if (machine) {
    placed_machine_ = with_places(*machine, places_of(manifest));
    fabric_known_ = true;
    return;
  }
  guess_settings_ = settings_of(manifest);
  guess_settings_.insert(guess_settings_.end(), overrides.check.guess_settings.begin(),
                         overrides.check.guess_settings.end());
  const auto sets = [&](std::string_view key) {
    return std::any_of(guess_settings_.begin(), guess_settings_.end(),
                       [&](auto& one) { return mentions(one.key, key); });
  };
  fabric_known_ = sets("oversubscription");
  if (fabric_known_ && !sets("hosts")) places_ = {places_of(manifest)};
}

std::optional<std::size_t> CaseBook::take(const Trial& trial) {
  std::vector<std::string> names;
  names.reserve(trial.hosts.size());
  for (const std::size_t host : trial.hosts) names.push_back(manifest_.hosts[host].name);
  const auto found = untaken_.find({trial.stage, trial.collective, names, trial.gpus, trial.cycles > timing_cycles});
  if (found == untaken_.end() || found->second.empty()) return std::nullopt;
  const std::size_t number = found->second.front();
  found->second.pop_front();
  return number;
}

bool CaseBook::spans_leaves(const Case& one) const {
  const auto leaf_of = [&](const PlanHost& host) {
    const auto found = leaf_by_name_.find(host.name);
    return found == leaf_by_name_.end() ? 0 : found->second;
  };
  return one.stage == StageKind::across_leaves || std::any_of(one.hosts.begin(), one.hosts.end(), [&](auto& host) {
           return leaf_of(host) != leaf_of(one.hosts[0]);
         });
}

/// Jobs within a leaf are all alike, and are simulated once.
CheckOptions CaseBook::options_for(const Case& one) const {
  CheckOptions options = case_options(overrides_.check, machine);
  if (!options.min_share && !overrides_.check.min_busbw_bytes_per_second) options.min_share = one.threshold.share;
  options.guess_settings = guess_settings_;
  if (!spans_leaves(one)) return options;
  if (placed_machine_) options.machine = &*placed_machine_;
  options.guess_settings.insert(options.guess_settings.end(), places_.begin(), places_.end());
  return options;
}

/// Only the pairs have debug lines, and the machine of the later stages is guessed from the best of those.
void CaseBook::learn_network(const Run& run) {
  constexpr std::array topics = {Topic::nics,    Topic::nic_speed, Topic::nic_used,
                                 Topic::network, Topic::provider,  Topic::plugin};
  const Evidence evidence(run);
  const int nics = evidence.fewest_nccl_ports + evidence.nics_in_use;
  if (nics <= most_nics_) return;
  most_nics_ = nics;
  network_.clear();
  for (const Fact& fact : run.facts) {
    if (std::count(topics.begin(), topics.end(), fact.topic) > 0)
      network_.push_back({fact.topic, fact.subject, fact.value, fact.place});
  }
}

/// Many fabrics are built to block, and no node can tell.
void CaseBook::allow_for_unknown_fabric(CheckedCase& checked) const {
  if (fabric_known_ || !spans_leaves(*checked.planned) || overrides_.check.min_share ||
      checked.planned->threshold.share)
    return;
  for (Judgement& judged : checked.runs) {
    if (judged.plateau_busbw_gbs < least_share_by_design * judged.expected_busbw_gbs.value_or(0)) continue;
    for (Finding& finding : judged.findings) {
      if (finding.code == Code::below_expected || finding.code == Code::slow_sizes)
        finding.severity = std::min(finding.severity, Severity::warning);
    }
    judged.verdict = verdict_of(judged.findings);
  }
}

CheckedCase CaseBook::check(std::size_t number) {
  const Case& one = manifest_.cases[number];
  CheckedCase checked = reader_.read(one);
  for (Run& run : checked.logs.runs) {
    if (one.nodes == 1 || run.status != RunStatus::ok) continue;
    if (facts_about(run.facts, Topic::network).empty()) {
      run.facts.insert(run.facts.end(), network_.begin(), network_.end());
    } else {
      learn_network(run);
    }
    run.facts.insert(run.facts.end(), ports_.begin(), ports_.end());
  }
  Findings other_notes = checked.logs.notes;
  checked.runs = judge_each_run(checked.logs, options_for(one), jobs_, other_notes);
  finish_checking(checked);
  checked.logs.runs.clear();
  allow_for_unknown_fabric(checked);
  return checked;
}

std::vector<Row> CaseBook::rows_before_interruption(const Case& one) const {
  std::vector<Row> rows;
  if (one.cycles <= timing_cycles) return rows;
  for (const Attempt& attempt : one.earlier_attempts) {
    if (attempt.state != CaseState::interrupted) {
      rows.clear();
      continue;
    }
    try {
      const Logs logs = read_logs({manifest_.path_of(attempt.log)},
                                  {.collective = one.collective, .ranks = one.ranks(), .nodes = one.nodes});
      if (logs.runs.empty()) continue;
      const std::vector<Row>& own = logs.runs[main_run_of(logs.runs)].rows;
      rows.insert(rows.end(), own.begin(), own.end());
    } catch (const InputError&) {
      continue;  // it had printed nothing yet
    }
  }
  return rows;
}

std::optional<Sample> CaseBook::sample_of(const CheckedCase& checked, std::size_t number) const {
  const Case& one = *checked.planned;
  if (one.state == CaseState::planned || one.state == CaseState::interrupted) return std::nullopt;
  const Judgement* main = checked.main_run();
  if (main == nullptr || one.queued) return Sample{.place = {manifest_.path_of(manifest_file_name)}, .number = number};
  int iterations = 1;
  for (const Staging::Stage& stage : manifest_.staging.stages) {
    if (stage.kind == one.stage) iterations = stage.iterations;
  }
  Sample sample = stages::sample_of(*main, checked.verdict(), iterations, rows_before_interruption(one));
  sample.number = number;
  return sample;
}

}  // namespace ringside::stages
