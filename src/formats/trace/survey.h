#pragma once

#include "formats/trace/sources.h"

namespace ringside {

/// What must be known of a whole trace before each of its lines can be read.
struct TraceShape {
  int ranks = 0;
  Dialect dialect = Dialect::current;
  std::uint32_t default_type_bytes = 1;
};

/// `init` alone makes the default type a byte; with any argument, a double.
inline std::uint32_t default_type_bytes_of(const TraceLine& init) { return init.rest.empty() ? 1 : 8; }

/// Whether a line counts: SimGrid skips another rank's line in a rank's own file, and the ranks beyond those asked for.
inline bool is_replayed(const TraceSources& sources, std::uint32_t file, int rank, int ranks) {
  return rank < ranks && (!sources.file_per_rank || static_cast<std::uint32_t>(rank) == file);
}

/// Skims every line. Throws an InputError if ranks are missing or the dialect is in doubt.
TraceShape survey_trace(const TraceSources& sources, const TraceOptions& options);

}  // namespace ringside
