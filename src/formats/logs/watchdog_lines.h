#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "records/wait.h"

namespace ringside {

/// Gathers where each rank stood, from the lines of PyTorch's watchdog.
class WatchdogLines {
 public:
  void take(std::string_view line, const Place& place);
  /// Ranks that stood at the same point are one wait.
  std::vector<Wait> waits() const;

 private:
  std::map<int, Wait> timeouts_;       // by rank: the first collective that it timed out in
  std::map<int, Wait> last_enqueued_;  // by rank: what a rank that reported no time-out had last begun
};

}  // namespace ringside
