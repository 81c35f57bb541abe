#pragma once

#include "report/machine_report.h"
#include "report/predict.h"

namespace ringside::commands {

/// Predicts on the machine. If that hashes its routes or draws its faults, it does so for several seeds, and gives the
/// median of each row. `seeds` is their number, or 0 for one that suits the job. Sets only `prediction` and `draws`.
PredictedVariant predict_over_seeds(const DescribedMachine& described, const ringside::PredictRequest& call, int seeds);

}  // namespace ringside::commands
