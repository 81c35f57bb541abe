#pragma once

#include <string>
#include <vector>

#include "records/plan.h"

namespace ringside {

/// Reads a plan in Ringside's format, or one with a `multinode_nccl` section. Relative paths in it start from
/// `base_folder`, which is absolute. Any `hosts` take the place of its own. Nothing that the plan names is opened.
Plan parse_plan(const std::string& source, const std::string& file, const std::string& base_folder,
                const std::vector<PlanHost>& hosts = {});

/// Throws an InputError if one of the plan's first `nodes` hosts has fewer slots than `ranks_per_node`.
void check_slots(const Plan& plan, std::size_t nodes, int ranks_per_node);

/// The text of a plan's file. Refuses more than 2 MiB.
std::string read_plan_text(const std::string& path);

}  // namespace ringside
