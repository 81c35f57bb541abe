#pragma once

#include <vector>

#include "analysis/check.h"

namespace ringside {

/// Keeps the findings of many runs readable. Those with the same words become one, and so do those of one job that
/// differ only in their figures. No evidence is lost. `joint` are about several runs or none. The result is sorted.
Findings merge_findings(const std::vector<Judgement>& runs, const Findings& joint);

}  // namespace ringside
