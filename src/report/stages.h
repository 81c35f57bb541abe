#pragma once

#include <string>
#include <vector>

#include "report/cluster_map.h"
#include "report/document.h"
#include "report/json.h"
#include "report/plan.h"

namespace ringside {

/// The table of a plan's stages. For a dry run it has the estimate of the time.
void add_stage_blocks(const PlanResult& result, std::vector<Block>& blocks);

/// The hosts by leaf, with the state of each and of its rails.
ClusterMap map_of_stages(const stages::StagedCluster& cluster);

/// The stages, each host with its leaf, and each fault with its place. Null for any other kind of plan.
Json stages_json(const PlanResult& result);

}  // namespace ringside
