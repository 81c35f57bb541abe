#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "records/trace.h"

namespace ringside {

/// SimGrid's trace syntax: since 3.20; from late 2013 to 3.19; before that.
enum class Dialect : std::uint8_t { current, b, a };

/// "current", "2014b" or "b", "2014a" or "a".
Dialect parse_dialect(std::string_view name);

struct TraceOptions {
  std::optional<Dialect> dialect;  // else it is recognised
  std::optional<int> ranks;        // else the trace's own number; the lines of higher ranks are left out
  std::function<void(std::string_view)> warn;
};

/// Reads a list file, a merged trace or a folder of per-rank files. Each may be gzipped, and "-" is standard input.
Trace read_trace(const std::string& path, const TraceOptions& options);

/// Reads a file with one `NAME TRACE RANKS DELAY_FLOPS` per line, and the traces that it names.
std::vector<Application> read_applications(const std::string& path, const TraceOptions& options);

}  // namespace ringside
