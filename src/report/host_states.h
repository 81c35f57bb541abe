#pragma once

#include <string>
#include <vector>

#include "core/verdict.h"
#include "report/cluster_map.h"

namespace ringside {

/// A run or a comparison, by its hosts. A `planned` one was never made.
struct HostsResult {
  std::vector<std::string> hosts;
  Verdict verdict = Verdict::planned;
};

/// Shows what a judge concluded, and blames nothing of its own: a host is at fault only if `findings` blame it.
/// `known` has hosts with their leaves, in the order of drawing; leaves without a result are left out.
ClusterMap map_of_results(const std::vector<HostsResult>& results, const Findings& findings, Verdict verdict,
                          std::vector<ClusterMap::Host> known = {});

}  // namespace ringside
