#pragma once

#include <cstdint>
#include <vector>

#include "records/run.h"

namespace ringside {

constexpr double least_healthy_share = 0.6;  // of the best bandwidth so far

/// A size with far less bandwidth than a smaller one. Both point into the curve.
struct Dip {
  const Row* before = nullptr;  // the fastest of the smaller sizes
  const Row* worst = nullptr;   // null if there is no dip
};

Dip deepest_dip(const std::vector<Row>& curve, bool gpus, double least_share = least_healthy_share);

/// The predicted row of that size, if this time is not above its range. Otherwise null.
const Row* predicted_row_that_allows(const Run& predicted, std::uint64_t bytes, double seconds);

/// For slow sizes that the prediction has too.
constexpr const char* mistuned_advice =
    "The model has NCCL's tuner choose badly there on a healthy machine too. If those sizes matter, 'ringside tune' "
    "finds better choices.";

}  // namespace ringside
