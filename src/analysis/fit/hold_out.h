#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/fit/cases.h"

namespace ringside {

/// Moves the rows that have one of these values to the result. `column` is collective, ranks, nodes, group, algorithm,
/// protocol, channels or a label. Throws an InputError for a value that no row has.
std::vector<Run> take_rows_where(std::vector<Run>& runs, const std::string& column,
                                 const std::vector<std::string_view>& values);

/// Moves about every fifth point to the result, but never the smallest or largest size of a case.
FitCases leave_some_out(FitCases& cases);

/// Drops from `cases` the points that were read from the same lines as a point of `unseen`.
void drop_points_of(const FitCases& unseen, FitCases& cases);

}  // namespace ringside
