#pragma once

#include <cstdint>
#include <string>

#include "analysis/ranges.h"

namespace ringside {

/// A stretch of sizes is in doubt this many times beyond its range, since a curve has many chances to stray.
constexpr double doubtful_factor = 1.7;

struct Subject;

/// Shares of the predicted plateau. Between the two lie both healthy machines that the model misjudges and faulty ones.
struct Margins {
  double pass = 0.85;                     // from here up, a run is shown to be good
  double fail = 0.75;                     // below this, it is shown to be bad
  std::string reason;                     // why they are lower than usual, if they are
  std::array<double, 3> spread{1, 1, 1};  // as in Spread
};

/// They follow the range of the prediction, but are never above the usual ones; docs/check.md has the table.
Margins margins_for(const Subject& subject);

/// How many times the predicted time a size may take and still pass, on a run with these margins.
double allowed_slowdown(const Margins& margins, std::uint64_t bytes);

}  // namespace ringside
