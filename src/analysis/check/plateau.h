#pragma once

#include <optional>
#include <vector>

#include "records/run.h"

namespace ringside {

/// One row for each size that has a time, ascending. Of several samples it is the one with the median time.
/// Where MPI's ranks finish apart, its time is the slowest rank's, if the log has that.
std::vector<Row> curve_of(const Run& run);

std::vector<Row> curve_of(const std::vector<const Row*>& rows);

/// The rows of one data type and operator. Its repeats of a size are cycles, as of nccl-tests' -N.
struct Variety {
  std::string name;  // "bfloat16 sum"
  std::vector<const Row*> rows;
  std::vector<Row> curve;
};
/// In the order of the log. They point into the run.
std::vector<Variety> varieties_of(const Run& run);

/// The bus bandwidth that a curve settles at. Nothing if it has no bandwidth, as for a barrier or a single rank.
std::optional<double> plateau_of(const std::vector<Row>& curve);
std::optional<double> peak_of(const std::vector<Row>& curve);

}  // namespace ringside
