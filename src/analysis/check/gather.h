#pragma once

#include <vector>

#include "formats/logs/logs.h"

namespace ringside {

/// The runs to judge. One-size runs that follow each other in a file become one sweep. Debug output without a table
/// joins the runs that it may belong to, or else stands alone as a run without rows.
std::vector<Run> runs_to_judge(const Logs& logs);

}  // namespace ringside
