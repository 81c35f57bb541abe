#pragma once

#include <set>
#include <string>

#include "records/run.h"

namespace ringside {

/// When and on what some runs were measured, as far as their logs say. Each value is kept once.
struct RunSetup {
  std::set<std::string> dates;
  std::set<std::string> files;
  std::set<std::string> hosts;
  int most_nodes = 0;  // of one run; it tells the scale where the logs name no hosts
  std::set<std::string> gpus;
  std::set<std::string> networks;  // "IB", "8 NICs", "400 Gb/s"
  std::set<std::string> software;  // "NCCL 2.27.7"

  void add(const Run& run);
};

}  // namespace ringside
