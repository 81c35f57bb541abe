#pragma once

#include "analysis/plan/outcome.h"
#include "report/report.h"

namespace ringside {

struct PlanResult {
  const Plan& plan;
  const Manifest& manifest;
  const PlanOutcome& outcome;
  bool brief = false;  // for a terminal: once cases have run, it leaves out their commands and the versions
};

Report plan_report(const PlanResult& result);
Document plan_document(const PlanResult& result);

}  // namespace ringside
