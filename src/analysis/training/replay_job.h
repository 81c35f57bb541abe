#pragma once

#include <string>
#include <vector>

#include "analysis/training/profile.h"
#include "execute/communicator.h"
#include "hardware/machine.h"

namespace ringside {

/// A training job as it was measured, and as it would run on a machine.
struct ReplayedJob {
  std::string machine;
  std::map<std::string, std::string> labels;  // swept values
  JobProfile measured;
  JobProfile predicted;
  double seconds = 0;  // of all its steps
  std::uint64_t messages = 0;
  Findings findings;
};

/// Kernels and the host's work keep their durations, times the slowdown of a faulty host. Collectives and sends are
/// simulated. `hosts` has the place of each rank of the job.
ReplayedJob replay_job(const JobProfile& measured, const Machine& machine, const std::vector<EndpointId>& hosts,
                       const LibrarySettings& settings);

}  // namespace ringside
