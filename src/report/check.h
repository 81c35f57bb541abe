#pragma once

#include <optional>
#include <vector>

#include "analysis/check.h"
#include "report/report.h"

namespace ringside {

Report check_report(const Check& check);
Document check_document(const Check& check);

/// The first screen and the map. `check` and `run` add their own title, headline and further blocks.
Document opening_of(const Check& check);
std::vector<Block> check_charts(const Check& check);
std::vector<Block> matrix_tables(const std::vector<NodeMatrix>& matrices);

/// The plateau over the expected one.
std::optional<double> share_of(const Judgement& judged);
std::vector<const Judgement*> worst_runs_first(const Check& check);

}  // namespace ringside
