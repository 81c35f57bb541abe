#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

namespace ringside {

struct RecordingOptions {
  std::string journal_folder;
  std::string list_path;
  std::string rank_folder;  // receives a file per rank
  /// The speed at which CPU time becomes flops. Without it, the trace says that its computing is CPU time.
  std::optional<double> flops_per_second;
};

struct Recording {
  int ranks = 0;
  std::int64_t actions = 0;
  double elapsed_seconds = 0;  // the longest from MPI_Init to MPI_Finalize
  double compute_seconds = 0;  // the mean over ranks
  std::int64_t failed_polls = 0;
  bool several_threads = false;
  std::set<std::string> extensions;                // what the trace uses that SimGrid doesn't know
  std::map<std::string, std::int64_t> unrecorded;  // calls, by function
};

/// Whether every rank has left a journal that reaches MPI_Finalize.
bool recording_is_complete(const std::string& journal_folder);

/// Turns the ranks' journals into a trace. All are checked before anything is written.
Recording write_recording(const RecordingOptions& options);

}  // namespace ringside
