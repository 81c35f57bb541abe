#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "launch/process.h"
#include "launch/run_folder.h"
#include "records/case.h"
#include "records/secrets.h"

namespace ringside {

/// One launch from its start to its end: first the busy processes, then the benchmark. Destroying it ends them all,
/// and leaves an unfinished case marked as interrupted.
class RunningCase {
 public:
  RunningCase(Case& one, const std::string& log_path, double timeout_seconds, const Secrets& secrets);

  /// Copies new output to the log, without waiting. True once the case has its final state.
  bool advance();
  /// Asks the launcher to end its ranks. The case then ends in this state.
  void stop(CaseState state, const std::string& reason);

  const Case& subject() const { return case_; }
  std::vector<const Process*> processes() const;

 private:
  struct Busy {
    explicit Busy(const CommandLine& command) : process(command) {}
    Process process;
    std::string output;
  };

  /// Whether all busy processes spin. Stops the case if one has ended.
  bool watch_busy_processes();
  /// Keeps the first line that sounds like an error, since later ones follow from it; until then, the last line.
  void look_for_complaint(std::string_view words);
  void end();

  Case& case_;
  const Secrets& secrets_;
  RawLog log_;
  double timeout_seconds_;
  double start_ = steady_seconds();
  double last_row_seconds_ = 0;  // since the start
  std::optional<CaseState> stopped_as_;
  std::string open_line_;
  std::string complaint_;
  bool has_complained_ = false;
  std::list<Busy> busy_;
  std::optional<Process> benchmark_;
};

}  // namespace ringside
