#pragma once

#include <vector>

#include "core/finding.h"
#include "launch/site.h"
#include "records/case.h"

namespace ringside {

/// Checks the launcher, and on each host the login, the programs and the CPUs that the planned cases need.
/// Marks the cases that can't run as skipped.
std::vector<Finding> preflight(std::vector<Case>& cases, const Plan& plan, const Site& site);

}  // namespace ringside
