#pragma once

#include <optional>
#include <vector>

#include "launch/learn_node.h"
#include "records/manifest.h"

namespace ringside {

/// Those of the allocation, or of the host file that a scheduler has set for MPI. None outside any.
std::vector<PlanHost> hosts_of_scheduler(const Site& site);

/// The benchmark that suits the machine or the nodes. It is nccl-tests unless something speaks against that.
Benchmark tool_for(const Manifest& manifest, const Plan& plan, const Site& site, const std::optional<LearntNode>& node);

/// Settles the manifest's staging, apart from its stages: the GPUs of a node, and the leaf of each host. The findings
/// say where each comes from. `may_ask` allows asking Slurm for its switches.
Findings lay_out(Manifest& manifest, const Plan& plan, const Site& site, const std::optional<LearntNode>& node,
                 bool may_ask);

}  // namespace ringside
