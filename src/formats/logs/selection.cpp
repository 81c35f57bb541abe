#include "formats/logs/selection.h"

#include "core/text.h"
#include "core/units.h"

namespace ringside {

bool selects(std::string_view wanted, std::string_view cell) {
  if (equal_ignoring_case(wanted, cell)) return true;
  if (const std::optional<double> number = to_number(wanted)) return number == to_number(cell);
  const std::optional<Collective> collective = find_collective(wanted);
  return collective && collective == find_collective(cell);
}

bool is_run_key(std::string_view key) {
  return key == "collective" || key == "ranks" || key == "nodes" || key == "group" || key == "tool" || key == "status";
}

std::string value_in(const Run& run, std::string_view key) {
  for (const auto& [label, value] : run.labels) {
    if (equal_ignoring_case(label, key)) return value;
  }
  if (key == "collective") return collective_name(run);
  if (key == "ranks" && run.ranks) return std::to_string(*run.ranks);
  if (key == "nodes" && run.nodes) return std::to_string(*run.nodes);
  if (key == "group") return run.group;
  if (key == "tool") return run.tool;
  return key == "status" ? std::string(name_of(run.status)) : "";
}

void select_runs(std::vector<Run>& runs, const LogOptions& options) {
  std::erase_if(runs, [&](const Run& run) {
    // A job that died before it printed its collective or its scale may be one of those that are asked for.
    const bool dead = run.rows.empty() && run.status != RunStatus::ok;
    return !is_selected(options, [&](const std::string& key) {
      const std::string value = value_in(run, key);
      return dead && value.empty() && is_run_key(key) ? std::nullopt : std::optional(value);
    });
  });
}

std::string describe_selection(const LogOptions& options) {
  std::vector<std::string> words;
  words.reserve(options.where.size());
  for (const auto& [column, value] : options.where) words.push_back(text("--where {}={}", column, value));
  return join(words, " ");
}

}  // namespace ringside
