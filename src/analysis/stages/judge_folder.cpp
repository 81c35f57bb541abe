#include "analysis/stages/judge_folder.h"

#include <algorithm>
#include <utility>

#include "analysis/stages/case_book.h"
#include "analysis/stages/stages.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside::stages {
namespace {

/// A node alone or a single rail, with neither a prediction nor a threshold: the plan's bandwidths are for whole nodes
/// across the network. Such a case has only its peers to be held against, and so has a single rank.
bool has_only_peers(const CheckedCase& checked) {
  const Case& one = *checked.planned;
  const Judgement* main = checked.main_run();
  if (main == nullptr || (one.nodes > 1 && one.gpus.empty())) return false;
  return one.ranks() == 1 || (!main->expected_busbw_gbs && !checked.threshold_gbs);
}

bool proves_network(const Case& one) { return one.nodes > 1 && one.gpus.empty(); }

class FolderJudge {
 public:
  FolderJudge(const Manifest& manifest, const PlanOverrides& overrides)
      : manifest_(manifest), book_(manifest, overrides), cases_(manifest.cases.size()) {
    // Such launches then have to pass by a threshold or a prediction, for the plan to.
    has_proofs_ = std::any_of(manifest.cases.begin(), manifest.cases.end(), proves_network);
  }

  JudgedFolder judge() {
    Acceptance done = accept(manifest_.staging, host_names_of(manifest_.hosts), manifest_.scan_tolerance,
                             [this](const std::vector<Trial>& round) { return look_up(round); });
    std::vector<const Result*> results(cases_.size());
    for (const Result& result : done.results) results[result.sample.number] = &result;

    JudgedFolder judged{.findings = std::move(done.findings), .outcome = std::move(done.outcome)};
    for (std::size_t number = 0; number < cases_.size(); ++number) {
      // One that the stages no longer ask for, as under another machine, stands by its own log.
      const Verdict own = cases_[number].planned == nullptr ? check(number) : Verdict::invalid;
      judged.verdicts.push_back(results[number] != nullptr ? results[number]->verdict : own);
      keep_telling_findings(cases_[number], results[number]);
    }
    judged.checked = {std::move(book_.machine), std::move(cases_), {}, std::move(book_.notes)};
    return judged;
  }

 private:
  Verdict check(std::size_t number) {
    CheckedCase& one = cases_[number] = book_.check(number);
    const bool proven = has_proofs_ && has_only_peers(one);
    if (proven) one.excuse([](const Finding& finding) { return role_of(finding.code) == Role::doubt; });
    return one.verdict(proven);
  }

  std::vector<std::optional<Sample>> look_up(const std::vector<Trial>& round) {
    std::vector<std::optional<Sample>> samples(round.size());
    for (std::size_t i = 0; i < round.size(); ++i) {
      const std::optional<std::size_t> number = book_.take(round[i]);
      if (!number) continue;
      const Verdict verdict = check(*number);
      samples[i] = book_.sample_of(cases_[*number], *number);
      if (samples[i] && samples[i]->state == Sample::State::measured) samples[i]->verdict = verdict;
    }
    return samples;
  }

  /// Of a case that a fault explains, the causes that its log shows still help. The machine is stated once.
  void keep_telling_findings(CheckedCase& one, const Result* result) {
    const bool explained = result != nullptr && result->explained;
    const bool states_machine = !has_stated_machine_ && !explained && (proves_network(*one.planned) || !has_proofs_);
    one.excuse([&](const Finding& finding) {
      if (finding.code == Code::machine_guessed) {
        has_stated_machine_ = has_stated_machine_ || states_machine;
        return !states_machine;
      }
      if (finding.severity == Severity::info) return true;
      const bool shows_cause = (role_of(finding.code) == Role::cause && finding.code != Code::suspects) ||
                               finding.code == Code::wrong_data || finding.code == Code::run_failed ||
                               finding.code == Code::wrong_placement;
      return explained && (result->verdict < Verdict::fail || !shows_cause);
    });
    // One log can't tell a node from the fabric, and calls the nodes by other names than the plan's.
    for (Judgement& judged : one.runs) {
      for (Finding& finding : judged.findings) {
        finding.blames = false;
        if (explained && finding.code == Code::run_failed)
          finding = {finding.code, Severity::info, finding.message, "", finding.evidence};
      }
    }
  }

  const Manifest& manifest_;
  CaseBook book_;
  std::vector<CheckedCase> cases_;  // as in the manifest
  bool has_proofs_ = false;
  bool has_stated_machine_ = false;
};

}  // namespace

JudgedFolder judge_folder(const Manifest& manifest, const PlanOverrides& overrides) {
  return FolderJudge(manifest, overrides).judge();
}

}  // namespace ringside::stages
