#pragma once

#include <vector>

#include "analysis/history/series.h"

namespace ringside {

/// How many series a history has in all. The more there are, the further one of them strays by chance.
struct SeriesCounts {
  std::size_t fleets = 0;
  std::size_t members = 0;
};

/// What happened to one series.
struct SeriesStory {
  std::vector<Episode> episodes;
  double noise = 0;       // the standard deviation of the logarithms
  double least_step = 0;  // that would have shown, had it come half way through
};

struct BandStory {
  SeriesStory fleet;
  std::vector<SeriesStory> members;  // their episodes are those that set them apart from the fleet
};

BandStory story_of(const SizeBand& band, const SeriesCounts& counts, double least_amount);

}  // namespace ringside
