#pragma once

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

}  // namespace ringside
