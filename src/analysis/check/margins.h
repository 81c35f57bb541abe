#pragma once

#include <cstdint>
#include <string>

namespace ringside {

struct Subject;

/// Shares of the predicted plateau. Between the two lie both healthy machines that the model misjudges and faulty ones.
struct Margins {
  double pass = 0.85;  // from here up, a run is shown to be good
  double fail = 0.75;  // below this, it is shown to be bad
  std::string reason;  // why they are lower than usual, if they are
};

/// They are lower where the model is known to be further from healthy runs; docs/check.md has the table.
Margins margins_for(const Subject& subject);

/// How many times the predicted time a size may take and still pass, on a run with these margins.
double allowed_slowdown(const Margins& margins, std::uint64_t bytes);
/// Sizes up to this are ruled by latency, and those above `most_middle_bytes` by bandwidth.
constexpr std::uint64_t most_small_bytes = std::uint64_t{4} << 20;
constexpr std::uint64_t most_middle_bytes = std::uint64_t{128} << 20;

}  // namespace ringside
