#pragma once

#include <string>

#include "execute/replay/replay.h"
#include "formats/output_file.h"

namespace ringside {

/// Streams a replay as Chrome trace JSON, which Perfetto opens: a process per application and a thread per rank.
class Timeline {
 public:
  explicit Timeline(const std::string& path);

  void add(const Span& span);
  /// Names the applications and ranks, and puts the file in place.
  void finish(const ReplayResult& result);

 private:
  OutputFile file_;
};

}  // namespace ringside
