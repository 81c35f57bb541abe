#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/trace/recording.h"

namespace ringside {

struct RecordRequest {
  std::vector<std::string> command;
  std::string trace;  // the list file; the ranks' files go into TRACE_files
  std::optional<std::string> mpi;
  std::optional<double> flops_per_second;
  bool keep_output_free = false;  // the program's standard output goes to standard error
};

struct RecordOutcome {
  bool interrupted = false;
  int status = 0;                      // the command's; a signal counts as 128 plus its number
  std::optional<Recording> recording;  // none if the command failed before every rank had called MPI_Finalize
};

/// Runs the command with the recorder preloaded, on our terminal, and writes the trace.
RecordOutcome record_program(const RecordRequest& request);

}  // namespace ringside
