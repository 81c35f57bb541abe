#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "records/fact.h"

namespace ringside {

/// Ranks of a PyTorch job that stood at the same point when its watchdog ended it.
struct Wait {
  static constexpr const char* default_group = "0";
  static constexpr const char* unknown_operation = "collective";

  std::string group;          // the process group's name
  std::int64_t sequence = 0;  // of the collective, within the group
  std::string operation;      // "ALLREDUCE"; empty for ranks that completed `sequence` and began nothing more
  std::int64_t elements = 0;  // 0 if unknown
  std::vector<int> ranks;     // global where the log says, ascending
  Place place;
};

/// A Topic::wait: "GROUP SEQUENCE ELEMENTS OPERATION" = "0-3 7".
Fact fact_of(const Wait& wait);
/// Nothing if the fact is damaged.
std::optional<Wait> wait_in(const Fact& fact);

}  // namespace ringside
