#pragma once

#include <optional>
#include <set>
#include <string>

#include "records/run.h"

namespace ringside {

/// What a run measured, as far as its file says.
struct RunScale {
  std::optional<Collective> collective;
  bool nonblocking = false;
  std::optional<int> ranks;
  std::optional<int> nodes;
  std::string group;

  auto operator<=>(const RunScale&) const = default;
};

RunScale scale_of_run(const Run& run);

/// Whether the two agree in all that both state.
bool may_be_same(const RunScale& a, const RunScale& b);

/// `scale`, with its gaps filled from the only one of `others` that it may be.
RunScale completed_from(const std::set<RunScale>& others, RunScale scale);

}  // namespace ringside
