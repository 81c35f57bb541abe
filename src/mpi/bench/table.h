#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "mpi/bench/options.h"

/// The text that ringside-bench prints. formats/logs/ringside_bench.cpp reads it.
namespace ringside::bench {

/// Seconds per call, over all ranks of all groups.
struct Timing {
  std::string phase;  // empty for the whole call
  double first = 0;   // on the rank where the first call took longest
  double min = 0;
  double mean = 0;
  double max = 0;
  int slowest_rank = 0;
};

struct Measurement {
  std::uint64_t bytes = 0;
  Timing whole;
  std::vector<Timing> phases;
  std::optional<std::int64_t> wrong;
  std::string algorithm;  // the one that ran, where the library lets that be seen
  std::string refusal;    // why there is no result
};

/// One sweep over the sizes.
struct Series {
  Collective collective = Collective::barrier;
  std::string group;
  int ranks = 0;  // in one group
  std::string algorithm = "default";
  std::string emulation;
  std::vector<Measurement> rows;
};

/// `hosts` holds each rank's host.
std::string job_heading(const Options& options, std::string_view library, const std::vector<std::string>& hosts);
/// The variables that steer MPI's transports and collectives; never the rest, which may hold secrets.
std::string environment_lines(const char* const* environment);
std::string series_heading(const Series& series);
std::string row_lines(const Series& series, const Measurement& row, Average average);
/// Where a forced algorithm or an emulation beat the library's own choice.
std::string comparison_lines(const std::vector<Series>& all, Average average);

}  // namespace ringside::bench
