#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/logs/logs.h"

namespace ringside {

/// Whether a cell has the value that --where asks for. Case, a number's spelling and a collective's don't count.
bool selects(std::string_view wanted, std::string_view cell);

/// Whether the values that `value_of` gives for each column pass --where. Several values of one column are
/// alternatives. A column for which it gives nothing is not judged.
template <typename ValueOf>
bool is_selected(const LogOptions& options, const ValueOf& value_of) {
  for (const auto& condition : options.where) {
    bool met = false;
    const std::optional<std::string> value = value_of(condition.first);
    if (!value) continue;
    for (const auto& [column, wanted] : options.where)
      met = met || (column == condition.first && selects(wanted, *value));
    if (!met) return false;
  }
  return true;
}

/// Whether it is collective, ranks, nodes, group, tool or status.
bool is_run_key(std::string_view key);

/// A label's value, or a run key's; empty if unknown.
std::string value_in(const Run& run, std::string_view key);

/// Keeps the runs that --where selects.
void select_runs(std::vector<Run>& runs, const LogOptions& options);

/// "--where variant=baseline".
std::string describe_selection(const LogOptions& options);

}  // namespace ringside
