#pragma once

#include <vector>

#include "analysis/plan/checked_cases.h"
#include "analysis/stages/outcome.h"

namespace ringside::stages {

struct JudgedFolder {
  CheckedCases checked;           // with only the findings that the stages' own don't replace
  std::vector<Verdict> verdicts;  // of those cases
  Findings findings;
  Outcome outcome;
};

/// Goes through the stages with the logs that the run folder has.
JudgedFolder judge_folder(const Manifest& manifest, const PlanOverrides& overrides);

}  // namespace ringside::stages
