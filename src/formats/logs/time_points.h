#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/logs/dates.h"
#include "formats/logs/logs.h"

namespace ringside {

/// All that was measured at one time: a night's folder, a run folder or a log.
struct TimePoint {
  std::string name;  // its path without the folders that all points share
  std::vector<std::string> paths;
  std::optional<Date> date;
  Logs logs;
  std::string lack;                             // why a folder gave no logs
  std::map<std::string, std::string> versions;  // of a run folder's manifest
};

struct TimePoints {
  std::vector<TimePoint> points;  // the oldest first
  bool by_date = false;
  Findings notes;
};

/// Each file or folder is a point, except that a folder of points stands for those. They are in the order of their
/// dates if all that have timings have one. Throws an InputError for a path that doesn't exist, and if nothing can be
/// read.
TimePoints read_time_points(const std::vector<InputFile>& files, const LogOptions& options);

}  // namespace ringside
