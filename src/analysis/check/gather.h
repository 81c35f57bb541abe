#pragma once

#include <vector>

#include "formats/logs/logs.h"

namespace ringside {

/// The runs to judge. One-size runs that follow each other in a file become one sweep. Debug output without a table
/// joins the runs that it may belong to, or else stands alone as a run without rows.
std::vector<Run> runs_to_judge(const Logs& logs);

/// For each run, the readers' warnings and errors about its lines. They are taken out of `notes`.
std::vector<Findings> notes_by_run(const std::vector<Run>& runs, Findings& notes);

}  // namespace ringside
