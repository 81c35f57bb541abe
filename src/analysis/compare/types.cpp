#include "analysis/compare/types.h"

#include <map>
#include <set>

namespace ringside {
namespace {

struct TypesSeen {
  std::set<std::string> types;
  std::set<std::string> ops;
};

Logs split_by_type(const Logs& logs, const TypesSeen& seen) {
  Logs split{.evidence = logs.evidence};
  for (Run run : logs.runs) {
    std::map<std::pair<std::string, std::string>, std::size_t> numbers;
    for (Row& row : std::exchange(run.rows, {})) {
      const auto [number, fresh] = numbers.try_emplace({row.type, row.op}, split.runs.size());
      Run& part = fresh ? split.runs.emplace_back(run) : split.runs[number->second];
      if (fresh && seen.types.size() > 1 && !row.type.empty()) part.labels.try_emplace("type", row.type);
      if (fresh && seen.ops.size() > 1 && !row.op.empty()) part.labels.try_emplace("op", row.op);
      part.rows.push_back(std::move(row));
    }
  }
  return split;
}

}  // namespace

Logs in_place_timings(Logs logs) {
  for (Run& run : logs.runs) {
    run.rows = in_place_rows(run.rows);
    run.labels.try_emplace("buffer", "in-place");
  }
  std::erase_if(logs.runs, [](const Run& run) { return run.rows.empty(); });
  return logs;
}

std::pair<Logs, Logs> timings_by_type(const Logs& base, const Logs& changed) {
  TypesSeen seen;
  for (const Logs* logs : {&base, &changed}) {
    for (const Run& run : logs->runs) {
      for (const Row& row : run.rows) {
        seen.types.insert(row.type);
        seen.ops.insert(row.op);
      }
    }
  }
  seen.types.erase("");
  seen.ops.erase("");
  return {split_by_type(base, seen), split_by_type(changed, seen)};
}

}  // namespace ringside
