#pragma once

#include "analysis/step/simulate.h"
#include "core/progress.h"

namespace ringside {

/// The parts of a Layout that the user has fixed.
struct LayoutChoices {
  std::optional<int> dp;
  std::optional<int> tp;
  std::optional<int> pp;
  std::optional<int> cp;
  std::optional<int> ep;
  std::optional<int> vp;
  std::optional<int> micro_batch;
  std::optional<int> zero;
  std::optional<int> shard_group;
  std::optional<Recompute> recompute;
};

struct LayoutSearch {
  std::vector<LayoutResult> layouts;  // the fastest first; if none fits, the one that needs least memory
  std::size_t possible = 0;
  std::size_t fitting = 0;
  std::size_t simulated = 0;
};

/// Throws an InputError that names a constraint if no layout is possible.
LayoutSearch search_layouts(const Training& training, const LayoutChoices& choices, StepNetwork& network,
                            const OnProgress& on_progress = {});

/// The factor on computing with which the layout takes this long. Throws an InputError if no plausible one does.
double calibrated_compute_scale(Training training, const Layout& layout, StepNetwork& network, double measured_seconds);

}  // namespace ringside
