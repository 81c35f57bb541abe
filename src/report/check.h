#pragma once

#include <optional>
#include <vector>

#include "analysis/check.h"
#include "report/report.h"

namespace ringside {

Report check_report(const Check& check);
Document check_document(const Check& check);

/// The matrices and the charts of a check, for a document that shows the findings itself.
std::vector<Block> check_pictures(const Check& check);

/// The plateau over the expected one.
std::optional<double> share_of(const Judgement& judged);
std::vector<const Judgement*> worst_runs_first(const Check& check);

}  // namespace ringside
