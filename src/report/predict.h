#pragma once

#include <map>
#include <string>
#include <vector>

#include "execute/predict/predict.h"
#include "report/report.h"

namespace ringside {

/// One point of a sweep, or the only prediction. Its runs carry the labels too.
struct PredictedVariant {
  std::string machine;
  std::map<std::string, std::string> labels;
  Prediction prediction;
};

Report predict_report(const std::vector<PredictedVariant>& variants);

Document predict_document(const std::vector<PredictedVariant>& variants);

/// "nodes=4, ring".
std::string labels_in_words(const std::map<std::string, std::string>& labels);

}  // namespace ringside
