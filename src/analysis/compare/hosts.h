#pragma once

#include <string>
#include <vector>

#include "analysis/compare/pairing.h"

namespace ringside {

/// Where a run ran, sorted. A table says so in a column such as "host".
std::vector<std::string> hosts_of_run(const Run& run);

/// How one job changed on one set of hosts.
struct HostChange {
  std::string job;  // "allreduce on 8 ranks, 1 node"
  std::vector<std::string> hosts;
  bool slower = false;   // by too much for chance, even among many hosts
  bool cleared = false;  // it shows no sign of being slower
  Place place;
};

HostChange host_change_of(const RunPair& pair, const Comparison& comparison);

/// The hosts that account for the slower ones among the changes of one job. Nobody is to blame if all are slower.
std::vector<std::string> hosts_to_blame(const std::vector<HostChange>& changes);
/// A finding for each of those.
Findings blame_slower_hosts(const std::vector<HostChange>& changes);

}  // namespace ringside
