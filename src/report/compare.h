#pragma once

#include <nlohmann/json_fwd.hpp>

#include <optional>
#include <vector>

#include "analysis/compare.h"
#include "report/report.h"

namespace ringside {

Report compare_report(const Comparisons& result);
Document compare_document(const Comparisons& result);
Summary compare_summary(const Comparisons& result);

/// The list of COMPARISONs.
nlohmann::ordered_json comparisons_json(const std::vector<Comparison>& comparisons);
/// In percent, at the size that stands for the change. No figure is quoted for times that are unstable.
std::optional<double> quoted_change_of(const Comparison& comparison);
/// "1 slower, 7 same".
std::string verdict_counts(const std::vector<Comparison>& comparisons);
/// A heading, a table and a chart for each comparison, after a summary if there are several.
std::vector<Block> comparison_blocks(const std::vector<Comparison>& comparisons);

}  // namespace ringside
