#include "analysis/check/simulated_causes.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "analysis/faults/diagnose.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {

namespace {

bool is_beyond_range(const Judgement& judged) {
  if (!judged.predicted || judged.predicted->rows.empty()) return false;
  const Row& due = judged.predicted->rows.back();
  return due.range && judged.plateau_busbw_gbs.value_or(0) * due.range->max_seconds <
                          judged.expected_busbw_gbs.value_or(0) * due.seconds;
}

bool needs_diagnosis(const Judgement& judged) {
  const auto has = [&](Code code) { return std::count(judged.codes.begin(), judged.codes.end(), code) > 0; };
  // These causes are certain, and the simulator has no fault that would agree with them.
  const bool explained =
      has(Code::unaligned_blocks) || has(Code::slow_node) || has(Code::slow_path) || has(Code::slow_groups);
  // A shortfall that is likely the model's own has no fault to find.
  return has(Code::below_expected) && !explained && (!has(Code::within_model_error) || is_beyond_range(judged));
}

/// The slowest run, and other collectives on the same nodes: those that a fault spares tell as much as those it slows.
std::vector<const Run*> runs_of_same_job(const Judgement& slowest, const std::vector<const Judgement*>& by_share) {
  constexpr std::size_t most_collectives = 5;
  std::vector<const Run*> job = {&slowest.run};
  for (const Judgement* other : by_share) {
    const Run& run = other->run;
    const bool alike = run.hosts == slowest.run.hosts && run.ranks == slowest.run.ranks &&
                       run.nodes == slowest.run.nodes && run.group == slowest.run.group &&
                       run.labels == slowest.run.labels && other->machine == slowest.machine;
    const bool fresh =
        std::none_of(job.begin(), job.end(), [&](const Run* one) { return one->collective == run.collective; });
    if (alike && fresh && job.size() < most_collectives) job.push_back(&run);
  }
  return job;
}

}  // namespace

void simulate_causes(const std::vector<Judgement>& runs, const CheckOptions& options, std::vector<Finding>& findings,
                     const OnProgress& on_progress) {
  std::vector<const Judgement*> by_share;
  for (const Judgement& judged : runs) {
    if (judged.verdict != Verdict::invalid && judged.plateau_busbw_gbs && judged.expected_busbw_gbs)
      by_share.push_back(&judged);
  }
  const auto share = [](const Judgement* judged) { return *judged->plateau_busbw_gbs / *judged->expected_busbw_gbs; };
  std::stable_sort(by_share.begin(), by_share.end(), [&](const auto* a, const auto* b) { return share(a) < share(b); });
  // The same scale on other nodes mostly has the same cause, and its slowest run stands for all.
  std::set<std::tuple<std::optional<int>, std::optional<int>, std::string>> scales;
  for (const Judgement* judged : by_share) {
    const Run& run = judged->run;
    if (scales.size() == most_diagnosed_runs) break;
    if (!needs_diagnosis(*judged) || !scales.emplace(run.ranks, run.nodes, run.group).second) continue;
    const std::vector<const Run*> job = runs_of_same_job(*judged, by_share);
    const Diagnosis diagnosis = diagnose(judged->guessed ? *judged->guessed : *options.machine, job, judged->algorithm);
    const std::string others =
        job.size() > 1 ? text(" and {} there", counted(std::ssize(job) - 1, "other collective")) : "";
    for (Finding& finding : findings_of(diagnosis, describe(run) + others, run.place))
      findings.push_back(std::move(finding));
    if (on_progress) on_progress(static_cast<double>(scales.size()) / most_diagnosed_runs);
  }
}

}  // namespace ringside
