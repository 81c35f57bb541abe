#pragma once

#include <map>
#include <string>
#include <vector>

#include "execute/predict/predict.h"
#include "report/report.h"

namespace ringside {

/// The times that several seeds gave. The prediction's rows are then those of the median seed.
struct SeedDraws {
  std::vector<int> seeds;                                 // those that could run; empty for a single draw
  std::vector<std::vector<std::vector<double>>> seconds;  // by run, row and seed
  std::vector<int> refused;                               // the others, as where dead links cut the machine in two
  std::string refusal;                                    // of the first of those
};

/// One point of a sweep, or the only prediction. Its runs carry the labels too.
struct PredictedVariant {
  std::string machine;
  std::map<std::string, std::string> labels;
  Prediction prediction;  // without runs if it was refused
  int job_ranks = 0;      // of all groups together
  SeedDraws draws;
  std::string refusal;
};

Report predict_report(const std::vector<PredictedVariant>& variants);

Document predict_document(const std::vector<PredictedVariant>& variants);

/// "nodes=4, ring".
std::string labels_in_words(const std::map<std::string, std::string>& labels);

}  // namespace ringside
