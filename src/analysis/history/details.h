#pragma once

#include "analysis/history/history.h"

namespace ringside {

/// Gives a job those of its single sizes, as further bands, that show a lasting slowdown which its bands hide.
void add_slower_sizes(JobSeries& job, std::vector<BandStory>& stories, const SeriesCounts& counts, double least_amount);

/// The stories of a job's in-place times, with only the lasting slowdowns that its other times lack. Empty if there is
/// none.
std::vector<BandStory> stories_in_place(const JobSeries& in_place, const JobSeries& job, const SeriesCounts& counts,
                                        double least_amount);

}  // namespace ringside
