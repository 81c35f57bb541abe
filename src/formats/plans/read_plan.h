#pragma once

#include <string>

#include "records/plan.h"

namespace ringside {

/// Reads a plan in Ringside's format, or one with a `multinode_nccl` section. Relative paths in it start from
/// `base_folder`, which is absolute. Nothing that the plan names is opened.
Plan parse_plan(const std::string& source, const std::string& file, const std::string& base_folder);

/// The text of a plan's file. Refuses more than 2 MiB.
std::string read_plan_text(const std::string& path);

}  // namespace ringside
