#include "launch/run_stages.h"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/stages/case_book.h"
#include "analysis/stages/stages.h"
#include "core/text.h"
#include "formats/plans/values.h"
#include "launch/cases.h"
#include "launch/estimate.h"
#include "launch/process.h"
#include "launch/run_folder.h"
#include "launch/runner.h"

namespace ringside {
namespace {

using stages::Sample;

/// Gives the stages their results: from the run folder where it has them, and otherwise from new cases.
class StageCases {
 public:
  /// Has to end each planned one among these cases of the manifest, or else leave it without a result.
  using Launch = std::function<void(const std::vector<std::size_t>&)>;
  /// The result of a case that is still planned after that.
  using Assume = std::function<std::optional<Sample>(const Case&)>;

  StageCases(Manifest& manifest, const Plan& plan, const Site& site)
      : manifest_(manifest), plan_(plan), site_(site), book_(manifest, overrides_) {
    // It is copied for each case.
    plan_.hosts.clear();
    plan_.leaves = {};
    for (const Case& one : manifest.cases) last_round_ = std::max(last_round_, one.round);
  }

  stages::Acceptance go_through(const Launch& launch, const Assume& assume) {
    return stages::accept(
        manifest_.staging, host_names_of(manifest_.hosts), manifest_.scan_tolerance, [&](const auto& round) {
          const std::vector<std::size_t> numbers = cases_of(round);
          std::vector<std::size_t> planned = numbers;
          std::erase_if(planned,
                        [&](std::size_t number) { return manifest_.cases[number].state != CaseState::planned; });
          if (!planned.empty()) launch(planned);
          std::vector<std::optional<Sample>> samples;
          for (const std::size_t number : numbers) {
            const Case& one = manifest_.cases[number];
            samples.push_back(one.state == CaseState::planned ? assume(one)
                                                              : book_.sample_of(book_.check(number), number));
          }
          return samples;
        });
  }

 private:
  std::vector<std::size_t> cases_of(const std::vector<stages::Trial>& round) {
    std::vector<Case>& cases = manifest_.cases;
    const int next_round = last_round_ + 1;
    std::vector<std::size_t> numbers;
    for (stages::Trial trial : round) {
      const std::size_t number = numbers.emplace_back(book_.take(trial).value_or(cases.size()));
      const bool goes_on = number < cases.size() && trial.cycles > stages::timing_cycles;
      if (goes_on && cases[number].state == CaseState::planned) {
        const int done = stages::cycles_in(book_.rows_before_interruption(cases[number]));
        trial.cycles = std::max(trial.cycles - done, stages::fewest_burn_cycles);
      }
      Case fresh =
          stage_case(plan_, site_, manifest_.hosts, trial, number < cases.size() ? cases[number].round : next_round);
      if (number == cases.size()) {
        last_round_ = next_round;
        cases.push_back(std::move(fresh));
      } else if (cases[number].state == CaseState::planned) {
        fresh.earlier_attempts = std::move(cases[number].earlier_attempts);
        cases[number] = std::move(fresh);
      } else {
        cases[number].threshold = fresh.threshold;
      }
      if (!manifest_.folder.empty()) cases[number].threshold.place.file = manifest_.path_of(plan_copy_name);
    }
    return numbers;
  }

  Manifest& manifest_;
  Plan plan_;
  const Site& site_;
  PlanOverrides overrides_;
  stages::CaseBook book_;
  int last_round_ = 0;
};

std::string round_in_words(const Manifest& manifest, const std::vector<Case*>& cases) {
  const Case& first = *cases.front();
  const std::vector<Staging::Stage>& all = manifest.staging.stages;
  const auto stage = std::find_if(all.begin(), all.end(), [&](const auto& one) { return one.kind == first.stage; });
  return text("[stage {}/{}, round {}] {}, {}: {} of {}", stage - all.begin() + 1, all.size(), first.round,
              name_of(*first.stage), name_of(first.collective),
              counted(std::ssize(cases), first.retest ? "retest" : "case"), counted(first.nodes, "node"));
}

}  // namespace

void prepare_stages(Manifest& manifest, Plan& plan) {
  plan.ranks_per_node = manifest.staging.ranks_per_node;
  manifest.staging.stages = stages::stages_of(plan);
  const bool was_interrupted = std::any_of(manifest.cases.begin(), manifest.cases.end(), [](const Case& one) {
    return one.state == CaseState::planned || one.state == CaseState::interrupted;
  });
  for (Case& one : manifest.cases) {
    const bool logged = has_log_on_disk(manifest, one);
    const bool failure = (one.state == CaseState::failed || one.state == CaseState::timed_out) && !one.queued;
    if (logged && (one.state == CaseState::finished || (failure && was_interrupted))) continue;
    if (logged)
      one.earlier_attempts.push_back({one.log_name(), one.queued ? CaseState::interrupted : one.state, one.reason});
    one.state = CaseState::planned;
    one.reason.clear();
  }
}

stages::Outcome preview_stages(Manifest& manifest, const Plan& plan, const Site& site) {
  TimeEstimate estimate(manifest, plan);
  double seconds = 0;
  const auto add_round = [&](const std::vector<std::size_t>& numbers) {
    double longest = 0;
    for (const std::size_t number : numbers)
      longest = std::max(longest, estimate.launch_seconds(manifest.cases[number]));
    const std::ptrdiff_t batches = (std::ssize(numbers) + plan.scan.parallel - 1) / plan.scan.parallel;
    seconds += longest * static_cast<double>(batches);
  };
  const auto healthy = [&](const Case& one) {
    const double cycle = estimate.cycle_seconds(one);
    return Sample{.state = Sample::State::measured,
                  .verdict = Verdict::pass,
                  .cycle_seconds = cycle,
                  .busy_seconds = cycle * one.cycles};
  };
  stages::Outcome outcome = StageCases(manifest, plan, site).go_through(add_round, healthy).outcome;
  if (manifest.cases.size() > most_staged_cases) {
    throw InputError({plan.file}, text("the plan has {} cases, beyond the limit of {}",
                                       with_commas(std::ssize(manifest.cases)), with_commas(most_staged_cases)));
  }
  for (stages::StageOutcome& stage : outcome.stages) stage.verdict = Verdict::planned;
  outcome.hosts.assign(outcome.hosts.size(), Verdict::planned);
  outcome.estimated_seconds = seconds;
  return outcome;
}

std::vector<Case> cases_for_preflight(const Plan& plan, const Site& site) {
  std::set<std::string> programs;
  for (const Plan::Stage& stage : plan.stages) {
    for (const PlanTest& test : stage.tests) programs.insert(test.program.empty() ? site.own_benchmark : test.program);
  }
  std::vector<Case> cases;
  for (const PlanHost& host : plan.hosts) {
    for (const std::string& program : programs)
      cases.push_back({.hosts = {host}, .ranks_per_node = plan.ranks_per_node, .program = program});
  }
  return cases;
}

void run_stages(Manifest& manifest, const Plan& plan, const Site& site, const std::vector<Case>& checked,
                const std::function<void(const std::string&)>& tell) {
  std::map<std::string, std::string> absent;  // the reason, by the host's name
  for (const Case& one : checked) {
    if (one.state == CaseState::skipped) absent.emplace(one.hosts.front().name, one.reason);
  }
  const auto launch = [&](const std::vector<std::size_t>& numbers) {
    std::vector<Case*> cases;
    for (const std::size_t number : numbers) {
      Case& one = manifest.cases[number];
      for (const PlanHost& host : one.hosts) {
        if (!absent.contains(host.name)) continue;
        one.state = CaseState::skipped;
        one.reason = absent.at(host.name);
      }
      if (one.state == CaseState::planned) cases.push_back(&one);
    }
    if (cases.empty() || interrupted()) return;
    tell(round_in_words(manifest, cases));
    run_round(manifest, plan, cases, tell);
  };
  bool ended = true;
  StageCases(manifest, plan, site).go_through(launch, [&](const Case&) {
    ended = false;
    return std::nullopt;
  });
  // They were retests of failures that have not come back.
  if (ended && !interrupted())
    std::erase_if(manifest.cases, [](const Case& one) { return one.state == CaseState::planned; });
}

}  // namespace ringside
