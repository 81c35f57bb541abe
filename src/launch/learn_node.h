#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/site.h"

namespace ringside {

/// What a node says of itself.
struct LearntNode {
  std::string host;
  int cpus = 0;
  int gpus = 0;
  bool amd = false;
  bool has_gpu_tests = false;  // all_reduce_perf is on its PATH
  int nics = 0;                // active RDMA ports of the highest rate
  double gigabits = 0;         // that rate
  int inactive_ports = 0;
  std::string gpu_listing;   // from nvidia-smi
  std::string port_listing;  // from ibstat
  std::string idle_cards;    // from lspci: the NICs that have no driver
  // Of the other hosts that answered, those that showed fewer.
  std::vector<std::string> short_of_gpus;
  std::vector<std::string> short_of_nics;
};

/// Asks the plan's hosts by ssh or srun, or a few if each would be a Slurm job. The best equipped one stands for all,
/// so that a broken node doesn't lower what is expected of the others. Nothing if none answers.
std::optional<LearntNode> learn_node(const Plan& plan, const Site& site);

/// Into the run folder, where the judge and --machine read them.
void save_listings(const LearntNode& node, const std::string& folder);

}  // namespace ringside
