#pragma once

#include "analysis/step/prediction.h"
#include "report/report.h"

namespace ringside {

/// One prediction, or the points of a sweep.
Report step_report(const std::vector<StepPrediction>& points);
Document step_document(const std::vector<StepPrediction>& points);

/// What the reader should know about the best layout, and about what was assumed.
std::vector<std::string> step_notes(const StepPrediction& point);

}  // namespace ringside
