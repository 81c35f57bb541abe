#pragma once

#include <vector>

#include "analysis/check.h"
#include "core/progress.h"

namespace ringside {

/// Diagnoses by simulation the few jobs that are furthest below their expectation.
void simulate_causes(const std::vector<Judgement>& runs, const CheckOptions& options, std::vector<Finding>& findings,
                     const OnProgress& on_progress = {});

}  // namespace ringside
