#pragma once

#include <string>
#include <vector>

#include "analysis/plan/outcome.h"

namespace ringside {

/// Checks logs and folders. Each run folder among or inside them is judged on its own, exactly as `run` judged it.
Check check_logs_and_run_folders(const std::vector<InputFile>& files, const PlanOverrides& overrides);

/// An experiment's result as `compare` shows it.
Comparisons compare_experiment(const Manifest& manifest, const PlanOverrides& overrides);

}  // namespace ringside
