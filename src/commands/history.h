#pragma once

#include "analysis/history/history.h"
#include "commands/commands.h"

namespace ringside::commands {

struct HistoryRequest {
  ReadRequest logs;         // one for each point in time, or a folder of those
  std::optional<int> last;  // how many of the newest points count
  double same_within_percent = usual_history_percent;
  // What the newest point is held against, as in `check`.
  MachineRequest machine;
  std::optional<double> min_busbw_bytes_per_second;
};
History history(const HistoryRequest& request, const Context& context = {});

}  // namespace ringside::commands
