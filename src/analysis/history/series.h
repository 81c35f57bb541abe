#pragma once

// The logs of all points as series of times: one for each job, range of sizes, and host or set of hosts.

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/history/trend.h"
#include "formats/logs/time_points.h"

namespace ringside {

/// Fewer can't show that a series is steady.
constexpr std::size_t fewest_history_points = 4;

/// What was measured at a band's largest size. It points into the logs.
struct Reading {
  const Run* run = nullptr;  // null where there is none
  const Row* row = nullptr;
  std::uint64_t most_bytes = 0;  // that any run of these hosts reached at that point, in any band
};

/// A set of hosts that runs a job again and again; or, where partners change from point to point, one host.
struct HostSeries {
  std::string name;  // "node01 + node02", a file's name where the logs name no host, or empty
  std::vector<std::string> hosts;
  LogTimes times;  // over the band's sizes, against the job's usual times
  std::vector<Reading> readings;
};

/// A range of sizes that is followed as one figure.
struct SizeBand {
  std::vector<std::uint64_t> sizes;  // ascending
  std::vector<HostSeries> members;
  LogTimes fleet;         // how the median member moved
  std::size_t range = 0;  // 0 for small sizes, 1 for middle ones and 2 for large ones
  bool single = false;    // it is one size out of its range
};

struct JobSeries {
  Run subject;                         // the collective, scale, group and labels; it has no rows
  std::vector<SizeBand> bands;         // the largest sizes last, after any single sizes that got slower
  std::vector<SizeBand> single_sizes;  // until they are judged
  std::shared_ptr<std::deque<std::vector<Row>>> rows_in_place;  // only of a job of in-place times
};

/// Only whole runs with the right results count. A job whose newest in-place times lag is followed by a job of those.
std::vector<JobSeries> series_of(const std::vector<TimePoint>& points);

/// Has a time at each point at which any of the jobs has one.
LogTimes measured_points(std::span<const JobSeries> jobs, std::size_t point_count);

/// When a series was measured, among the points at which `whole` was.
struct Attendance {
  std::size_t count = 0;
  std::size_t last = 0;    // its newest point
  std::size_t missed = 0;  // since then
  bool has_gaps = false;   // before then
  bool gone = false;       // it has missed too many to be expected back
};
Attendance attendance_of(const LogTimes& times, const LogTimes& whole);

/// The newest point before `point` that has a time.
std::optional<std::size_t> point_before(const LogTimes& times, std::size_t point);

}  // namespace ringside
