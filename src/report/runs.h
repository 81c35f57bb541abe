#pragma once

#include <nlohmann/json_fwd.hpp>

#include <string>
#include <vector>

#include "records/run.h"
#include "report/document.h"

namespace ringside {

/// The list of RUNs. To add keys beside it, include report/json.h and pass the object to json_text.
nlohmann::ordered_json runs_json(const std::vector<Run>& runs);
/// The text of {"schema": 1, "runs": [...], "evidence": [...], "findings": [...]}. Evidence is runs that are only
/// facts.
std::string logs_json_text(const std::vector<Run>& runs, const std::vector<Run>& evidence,
                           const std::vector<Finding>& notes);

/// One line per row, with the run's keys and labels as further columns. Optional columns that no row has are left out.
Table runs_csv(const std::vector<Run>& runs);

}  // namespace ringside
