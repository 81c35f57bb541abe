#pragma once

#include <functional>
#include <string>
#include <vector>

#include "../check/sample_job.h"
#include "analysis/training/profile.h"

namespace ringside {

using NamedFiles = std::vector<std::pair<std::string, std::string>>;
/// Of a folder that holds them.
Check check_files(const NamedFiles& files, const SampleOptions& options = {});
std::vector<int> culprits_of(const Check& check);

/// A made-up job of data-parallel ranks. In each step the host loads a batch, the GPU computes, and all reduce.
struct SampleTraining {
  using Milliseconds = std::function<double(int rank, int step)>;

  int ranks = 4;
  int ranks_per_host = 8;
  int steps = 5;
  Milliseconds loading = [](int, int) { return 5; };
  Milliseconds computing = [](int, int) { return 40; };
  double transfer = 2;              // of 256 MiB
  int slow_transfer_every = 0;      // so many steps, it takes 40 times as long
  double hidden_under_compute = 0;  // the milliseconds of a kernel that runs beside the allreduce
  double clock_per_host = 0;        // milliseconds by which each host's clock is ahead of the one before
  std::string gpu = sample_h100;
};
/// As PyTorch's profiler writes them, one for each rank.
NamedFiles traces_of(const SampleTraining& job);

}  // namespace ringside
