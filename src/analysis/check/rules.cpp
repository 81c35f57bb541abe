#include "analysis/check/rules.h"

#include <algorithm>

#include "analysis/causes/cause.h"
#include "analysis/check/validity.h"
#include "analysis/failures/failures.h"

namespace ringside {
namespace {

using RunRule = void (*)(const Subject&, Findings&);

/// For valid runs alone.
constexpr RunRule speed_rules[] = {
    weigh_threshold,     weigh_expectation,  state_machine,      find_small_sizes, find_dip,
    find_slow_bands,     find_slow_types,    find_slow_in_place, find_slow_cycles, find_stalls,
    explain_high_figure, find_reduced_sweep, rank_suspects,
};

}  // namespace

Findings judge_run(Subject& subject, const Findings& notes) {
  Findings findings = validity_of(subject.run);
  const bool died = find_code(findings, Code::run_failed) != nullptr;
  weigh_notes(subject.run, notes, findings);
  subject.valid = verdict_of(findings) != Verdict::invalid;

  Findings causes;
  for (const Cause* cause : all_causes()) {
    if (cause->detect != nullptr) cause->detect(subject, causes);
  }
  for (Finding& cause : causes) {
    // What would have made the job slow is not what ended it.
    if (!subject.valid && cause.code != Code::hosts_differ) cause.severity = Severity::info;
    cause.blames = cause.blames && subject.slow();
  }
  explain_failures(subject.evidence, died, causes);
  // The cause says what to do.
  if (died && std::any_of(causes.begin(), causes.end(), [](const Finding& one) {
        return one.severity == Severity::error && !one.next_step.empty() && role_of(one.code) == Role::cause;
      })) {
    for (Finding& finding : findings) {
      if (finding.code == Code::run_failed) finding.next_step.clear();
    }
  }
  findings.insert(findings.end(), causes.begin(), causes.end());
  explain_unfinished_start(subject, findings);
  if (subject.valid) {
    for (const RunRule rule : speed_rules) rule(subject, findings);
  }
  for (Finding& finding : findings) {
    if (finding.hosts.empty() && !finding.blames && role_of(finding.code) <= Role::shortfall)
      finding.hosts = subject.run.hosts;
  }
  sort_findings(findings);
  return findings;
}

void judge_together(const std::vector<Judgement>& runs, Findings& findings) {
  for (const auto rule : {find_hosts_short_of_gpus, find_rank_count_step, find_limit_inside_node, find_faster_ways})
    rule(runs, findings);
}

}  // namespace ringside
