#pragma once

#include "analysis/step/prediction.h"
#include "report/report.h"

namespace ringside {

Report step_report(const StepPredictions& result);
Document step_document(const StepPredictions& predictions);

/// What the reader should know about the best layout, and about what was assumed.
std::vector<std::string> step_notes(const StepPrediction& point);

}  // namespace ringside
