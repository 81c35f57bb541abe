#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "records/plan.h"

namespace ringside {

/// The folder, within a run folder, that holds what a node said of its hardware.
constexpr const char* learnt_folder_name = "machine";
constexpr const char* learnt_ports_name = "machine/ibstat.txt";

/// All that decides which launches a plan in stages makes, besides their results.
struct Staging {
  struct Stage {
    StageKind kind = StageKind::nodes;
    std::vector<Collective> collectives;
    int iterations = 1;  // timed calls of each size
    double seconds = 0;  // of a burn-in, for all its collectives together
  };

  std::vector<Stage> stages;
  std::vector<std::string> leaf_names;
  std::vector<std::size_t> leaf_of_host;  // for each of the manifest's hosts
  bool leaves_assumed = false;            // from the order of the hosts
  int ranks_per_node = 1;                 // processes
  int gpus = 0;                           // of a node; 0 for a benchmark on CPUs
  bool nic_per_gpu = false;               // known to be so, which lets a node's rails be tested at once
};

}  // namespace ringside
