#pragma once

// What the documents of one prediction and of a sweep have in common.

#include <optional>
#include <string>
#include <vector>

#include "report/predict.h"

namespace ringside {

const Row& largest_row_of(const std::vector<Row>& rows);
/// "6.7 ms at 1 GiB (317 GB/s busbw)".
std::string result_of(const Row& row);

/// nccl-tests' columns, after `leading` ones.
Table timing_table(std::vector<Column> leading);
void add_timing(Table& table, std::vector<std::string> cells, const Row& row);

/// Lines against size, or one bar per run if there is only one size.
void add_prediction_charts(Document& document, const std::vector<Run>& runs, const std::optional<Ceiling>& ceiling);

/// The distribution over seeds, after `leading` columns.
Table seed_table(std::vector<Column> leading);
void add_seed_times(Table& table, std::vector<std::string> cells, const Row& row, const std::vector<double>& seconds);

/// The prediction's own notes, after those on its groups and its seeds.
std::vector<std::string> notes_on(const PredictedVariant& variant);

Document sweep_document(const std::vector<PredictedVariant>& variants);

}  // namespace ringside
