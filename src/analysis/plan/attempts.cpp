#include "analysis/plan/attempts.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "core/code.h"
#include "core/text.h"
#include "formats/logs/logs.h"

namespace ringside {
namespace {

bool shows_wrong_data(const std::string& log, const Case& one) {
  const auto is_wrong = [](const Run& run) {
    return !facts_about(run.facts, Topic::wrong_data).empty() ||
           std::any_of(run.rows.begin(), run.rows.end(),
                       [](const Row& row) { return row.wrong_values.value_or(0) != 0; });
  };
  try {
    const Logs logs = read_logs({log}, {.collective = one.collective, .ranks = one.ranks(), .nodes = one.nodes});
    return std::any_of(logs.runs.begin(), logs.runs.end(), is_wrong);
  } catch (const InputError&) {
    return false;  // it printed no results
  }
}

}  // namespace

void add_earlier_failures(const Manifest& manifest, Findings& findings) {
  std::vector<Place> logs;
  std::vector<Place> wrong;
  std::set<std::string> hosts;
  for (const Case& one : manifest.cases) {
    for (const Attempt& attempt : one.earlier_attempts) {
      const std::string log = manifest.path_of(attempt.log);
      if (shows_wrong_data(log, one)) {
        wrong.push_back({log});
        for (const PlanHost& host : one.hosts) hosts.insert(host.name);
      } else if (one.state == CaseState::finished && attempt.state != CaseState::interrupted) {
        logs.push_back({log});
      }
    }
  }
  if (!wrong.empty()) {
    findings.push_back(
        {Code::wrong_data,
         Severity::error,
         text("{} gave wrong results before the run was resumed.", counted(std::ssize(wrong), "attempt")),
         "Find the cause and repair it, then start a new run.",
         wrong,
         {hosts.begin(), hosts.end()}});
  }
  if (logs.empty()) return;
  findings.push_back(
      {Code::not_reproduced, Severity::warning,
       text("{} failed before the run was resumed, and then finished.", counted(std::ssize(logs), "attempt")),
       "Unless the cause was repaired, it may come back.", logs});
}

}  // namespace ringside
