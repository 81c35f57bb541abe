#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "formats/logs/debug_lines.h"
#include "formats/logs/fact_set.h"
#include "formats/logs/logs.h"

namespace ringside {

/// The largest size of one rank's share: times the most ranks, it still fits in 64 bits.
constexpr std::int64_t most_share_bytes = std::int64_t{1} << 40;

/// Reads "allreduce" or "iallreduce" in any spelling; an empty name changes nothing. Throws an InputError.
void set_collective(Run& run, const std::string& name);

/// Whether OSU's or IMB's size is one rank's share of the total. OSU's reduce_scatter divides its size among the ranks.
bool prints_shares(const Run& run);
/// The row for a size as OSU or IMB prints it.
Row mpi_benchmark_row(const Run& run, std::uint64_t bytes, double seconds);
/// The row of a bandwidth test, which prints MB/s with two decimals.
Row bandwidth_row(std::uint64_t bytes, double megabytes_per_second);

/// Adds a row to a run outside a text log; wrong values make the run a failed one.
void add_checked_row(Run& run, Row row);
/// A run without rows, for a job that left no results.
Run dead_run(const Place& place, const std::string& reason, const LogOptions& options);
/// For a run that a cut in its compressed data may have shortened.
void mark_as_cut(Run& run, const InputError& cut);
/// The note for a file that is damaged, cut off or past a limit; `reason` names it.
Finding unreadable_file(const std::string& path, const std::string& reason);

class TableReader;

/// What the readers of one file share.
struct LogFile {
  struct Export {
    std::string value;
    Place place;
  };

  const LogOptions& options;
  Logs logs;
  Place place;    // of the line being read
  FactSet facts;  // since the last run ended
  DebugLines debug;
  bool run_is_complete = false;            // the open run has printed its footer
  int launcher_rank = 0;                   // of the process that printed the line, where the launcher's prefix says
  std::map<std::string, Export> exports;   // tuning variables that a job script has set so far
  TableReader* previous_reader = nullptr;  // has the open run, while the other readers are offered a line
  std::int64_t unreadable_rows = 0;
  std::size_t more_unreadable_rows = 0;  // in `logs.notes`, the place of the note that counts all but the first few
  bool rows_are_selected = false;        // the CSV reader has applied --where, which may name any of its columns

  /// A run that begins on this line, with the collective, ranks and nodes of the options. The previous
  /// reader's run ends first, so that it takes none of this one's facts.
  Run new_run(std::string tool);
  /// Adds a run, which takes the facts gathered so far. Facts of failure or of wrong data make its status `failed`.
  void end_run(Run run);
  /// Adds one record of rccl-tests' JSON or CSV, which is the in-place or the out-of-place result of one size. It joins
  /// the last run if that is like `run`, and an in-place record joins the row before it.
  void add_rccl_record(Run run, Row row, bool in_place);
  /// Adds the fact of wrong data, for the first row of a run that has wrong values.
  void add_wrong_data(const Row& row, const Place& where);
  /// Adds `exports` to the facts.
  void add_exports();
  /// Drops the facts of a table that is left out. But if they show that the job died, it adds the run and gives true.
  bool skip_run(Run run);
  /// Notes that a run lacks its collective, if it does.
  void ask_for_collective(const Run& run);
  /// Leaves out and reports the rows with a number that no benchmark could have measured.
  void drop_impossible_rows();
  /// Warns of a bandwidth that doesn't follow from its row's size and time.
  void warn_of_inconsistent_rows();
  /// Reports a line that should have been a row.
  void unreadable_row(std::string_view line, std::string_view reason, std::int64_t line_number = 0);
  void note(Code code, Severity severity, std::string message, std::string next_step, const Place& where);
};

}  // namespace ringside
