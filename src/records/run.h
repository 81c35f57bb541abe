#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/bottleneck.h"
#include "core/collective.h"
#include "core/error.h"
#include "records/fact.h"

namespace ringside {

/// The times between which healthy machines of one kind lie.
struct TimeRange {
  double min_seconds = 0;
  double max_seconds = 0;
};

/// One size of a run. A measured run's rows are in the order of its file; those of one size, type and op are samples.
struct Row {
  std::uint64_t bytes = 0;        // as the tool printed it
  std::uint64_t total_bytes = 0;  // with nccl-tests' meaning; runs are joined on it
  double seconds = 0;             // out of place
  std::optional<double> algbw_gbs;
  std::optional<double> busbw_gbs;

  // Measured rows, where known.
  std::optional<double> in_place_seconds;
  std::optional<double> min_seconds;
  std::optional<double> max_seconds;
  std::optional<double> first_call_seconds;
  std::optional<int> slowest_rank;
  std::optional<std::int64_t> wrong_values;
  std::int64_t line = 0;  // in the file of the run's place
  std::string type;       // of the data: "float"; empty where unknown
  std::string op;         // of the reduction: "sum"; empty where there is none

  // Predicted rows, and measured ones whose log says. Empty or zero where unknown.
  std::string algorithm;
  std::string protocol;
  int channels = 0;
  Bottleneck bottleneck;
  std::string method;                     // "exact" or "folded"
  std::optional<double> ceiling_seconds;  // no algorithm can be faster
  std::optional<TimeRange> range;         // of a prediction on GPUs
};

enum class Source : std::uint8_t { measured, predicted };
enum class RunStatus : std::uint8_t { ok, failed, truncated };

/// One collective at one scale over a range of sizes. A prediction and a measurement are this same type.
struct Run {
  Source source = Source::measured;
  std::string tool;
  std::optional<Collective> collective;
  std::optional<int> ranks;  // in one group
  std::optional<int> nodes;
  std::string group = "world";
  std::map<std::string, std::string> labels;  // a variant's name and swept values
  RunStatus status = RunStatus::ok;
  std::vector<Row> rows;

  // Measured runs.
  Place place;                     // where the run begins
  bool nonblocking = false;        // as in OSU's iallreduce
  std::vector<std::string> hosts;  // in the order of their ranks
  std::vector<Fact> facts;
};

std::string_view name_of(RunStatus status);

/// "allreduce" or "iallreduce"; empty if unknown.
std::string collective_name(const Run& run);
/// "allreduce on 16 ranks, 2 nodes, group row", with what is known.
std::string describe(const Run& run);

/// A row whose bandwidths follow from its size and time; they stay unknown for a time of zero.
Row make_row(Collective collective, int ranks, std::uint64_t total_bytes, double seconds);

/// The rows that have an in-place time, with that as their only time.
std::vector<Row> in_place_rows(const std::vector<Row>& rows);

/// The row for a size as OSU and IMB print it, which is one rank's share. Without the collective, or the ranks where
/// they matter, total_bytes is that size and the bandwidths stay unknown.
Row make_row_from_share(const Run& run, std::uint64_t bytes, double seconds);

}  // namespace ringside
