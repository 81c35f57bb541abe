#include "analysis/check/simulated_causes.h"

#include <algorithm>

#include "analysis/faults/diagnose.h"
#include "core/code.h"

namespace ringside {

void simulate_causes(const std::vector<Judgement>& runs, const CheckOptions& options, std::vector<Finding>& findings) {
  std::vector<const Judgement*> slow;
  for (const Judgement& judged : runs) {
    const auto has = [&](Code code) { return std::count(judged.codes.begin(), judged.codes.end(), code) > 0; };
    // These causes are certain, and the simulator has no fault that would agree with them.
    const bool explained =
        has(Code::unaligned_blocks) || has(Code::slow_node) || has(Code::slow_path) || has(Code::slow_groups);
    if (has(Code::below_expected) && !explained) slow.push_back(&judged);
  }
  const auto share = [](const Judgement* judged) {
    return judged->plateau_busbw_gbs.value_or(0) / judged->expected_busbw_gbs.value_or(1);
  };
  std::stable_sort(slow.begin(), slow.end(), [&](const auto* a, const auto* b) { return share(a) < share(b); });

  std::vector<std::string> jobs;
  for (const Judgement* judged : slow) {
    if (jobs.size() == most_diagnosed_runs) break;
    // The same job on other nodes mostly has the same cause, and its slowest run stands for all.
    const Run& run = judged->run;
    if (std::count(jobs.begin(), jobs.end(), describe(run)) > 0) continue;
    jobs.push_back(describe(run));
    const Diagnosis diagnosis = diagnose(judged->guessed ? *judged->guessed : *options.machine, run, judged->algorithm);
    for (Finding& finding : findings_of(diagnosis, describe(run), run.place)) findings.push_back(std::move(finding));
  }
}

}  // namespace ringside
