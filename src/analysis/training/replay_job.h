#pragma once

#include <vector>

#include "analysis/training/profile.h"
#include "core/progress.h"
#include "execute/replay/replay.h"
#include "hardware/machine.h"

namespace ringside {

/// A training job as it was measured, and as it would run on a machine.
struct ReplayedJob {
  JobProfile measured;
  JobProfile predicted;
};

/// Of the latest capture.
JobProfile profile_of_traces(const Timeline& job, const OnProgress& on_progress = {});

/// Kernels and the host's work keep their durations, times the slowdown of a faulty host. Collectives and sends are
/// simulated. `hosts` has the place of each rank of the job.
ReplayResult replay_job(const JobProfile& measured, const Machine& machine, const std::vector<EndpointId>& hosts,
                        const LibrarySettings& settings);

}  // namespace ringside
