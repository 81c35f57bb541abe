#pragma once

#include <string>

#include "execute/replay/replay.h"
#include "formats/output_file.h"
#include "records/gantt.h"

namespace ringside {

struct JobProfile;

/// Streams a replay as Chrome trace JSON, which Perfetto opens: a process per application and a thread per rank.
class TimelineFile {
 public:
  explicit TimelineFile(const std::string& path);

  void add(const Span& span);
  /// Names the applications and ranks, and puts the file in place.
  void finish(const ReplayResult& result);
  /// Writes a whole training job, with a process per rank, and puts the file in place.
  void finish(const JobProfile& job);
  /// Likewise. Bars that overlap on a lane get further threads.
  void finish(const Gantt& chart);

 private:
  OutputFile file_;
};

}  // namespace ringside
