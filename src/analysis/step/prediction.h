#pragma once

#include <map>

#include "analysis/step/search.h"

namespace ringside {

/// The answer to `step` for one point of a sweep.
struct StepPrediction {
  struct Calibration {
    double measured_seconds = 0;
    double predicted_seconds = 0;  // before it
    Layout layout;
  };

  std::string machine;
  std::map<std::string, std::string> labels;  // swept values
  Training training;
  LayoutSearch search;
  std::optional<Calibration> calibration;

  const LayoutResult& best() const { return search.layouts.front(); }
  /// Whether the best layout fits only a larger version of the GPU, which the machine may or may not have.
  bool fits_only_larger_gpu() const;
  /// Where eight in ten measured steps are expected to lie.
  std::pair<double, double> range_of(const LayoutResult& result) const;
  double tokens_per_second(const LayoutResult& result) const;
  /// The model's own arithmetic as a share of the 16-bit peak.
  double mfu(const LayoutResult& result) const;
};

/// The answer to `step`.
struct StepPredictions {
  struct Refusal {
    std::map<std::string, std::string> labels;
    std::string reason;
  };

  std::vector<StepPrediction> points;  // of the sweeps, or the only one; never empty
  std::vector<Refusal> refused;        // the other points
};

/// The part of the step that most deserves attention, as StepParts names it, and a sentence on it.
std::pair<std::string, std::string> bottleneck_of(const LayoutResult& result);
/// How the best layout differs from the second. Empty without one.
std::string why_best(const LayoutSearch& search);
/// "micro-batch 2, 4 chunks per stage, ZeRO-1, full recomputation"
std::string variant_in_words(const Layout& layout);
/// "exposed tensor communication" for "tensor".
std::string part_in_words(const std::string& part);

}  // namespace ringside
