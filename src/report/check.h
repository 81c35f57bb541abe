#pragma once

#include <vector>

#include "analysis/check.h"
#include "report/report.h"

namespace ringside {

Report check_report(const Check& check);

/// The matrices and the charts of a check, for a document that shows the findings itself.
std::vector<Block> check_pictures(const Check& check);

}  // namespace ringside
