#pragma once

#include "formats/output_file.h"
#include "formats/trace/trace_files.h"

namespace ringside {

/// Writes a trace of any dialect as one merged trace that SimGrid 3.32 reads, and gives its number of ranks.
/// Every line is checked before the first is written.
int convert_trace(const std::string& path, const TraceOptions& options, OutputFile& output);

}  // namespace ringside
