#pragma once

#include <optional>
#include <string>

#include "analysis/fit/cases.h"

namespace ringside {

/// What to simulate for a run. Nothing, with the reason in `why_not`, if its log doesn't say enough.
std::optional<FitCase> job_of_run(const Run& run, std::string& why_not);

}  // namespace ringside
