#include "analysis/compare/slowdowns.h"

#include <algorithm>

#include "analysis/check/guess.h"
#include "analysis/faults/diagnose.h"

namespace ringside {

void keep_if_among_worst(const RunPair& pair, const Comparison& comparison, std::vector<Slowdown>& worst) {
  if (comparison.verdict != Change::slower || comparison.invalid) return;
  double percent = 0;
  for (const SizeComparison& size : comparison.sizes) {
    if (size.verdict == Change::slower) percent = std::max(percent, size.change_percent);
  }
  const auto milder =
      std::find_if(worst.begin(), worst.end(), [&](const Slowdown& other) { return other.worst_percent < percent; });
  worst.insert(milder, {pair.base.run, pair.changed.run, comparison.subject, comparison.variant, percent});
  if (worst.size() > most_diagnosed_runs) worst.pop_back();
}

std::vector<Finding> simulated_causes_of(const Slowdown& slowdown, const CompareOptions& options) {
  const bool guess = options.machine == nullptr;
  const std::vector<Guess> guesses = guess ? guess_machines(Evidence(slowdown.base)) : std::vector<Guess>{};
  if (guess && guesses.empty()) return {};
  const MachineSpec& spec = guess ? guesses.front().spec : *options.machine;
  return findings_of(diagnose_change(spec, slowdown.base, slowdown.changed),
                     guess ? "the slowdown on a guessed " + spec.file : "the slowdown", slowdown.changed.place);
}

}  // namespace ringside
