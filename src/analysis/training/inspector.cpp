// The inspector's time for an operation holds the wait for the other members. So the member with the shortest time came
// last, and a straggler is a process that hardly ever waits, while the others wait for it.
#include <algorithm>
#include <map>
#include <tuple>

#include "analysis/statistics.h"
#include "analysis/training/jobs.h"
#include "core/code.h"
#include "core/text.h"

namespace ringside {

Findings judge_inspector_logs(const std::vector<InspectorLog>& logs) {
  // Some of the waiting is hidden under compute, which these logs don't show.
  constexpr double least_share = 0.2;
  std::map<std::tuple<std::string_view, Collective, std::int64_t>, std::vector<std::pair<double, std::size_t>>>
      operations;
  std::vector<double> spans;
  for (std::size_t at = 0; at < logs.size(); ++at) {
    const std::vector<InspectorLog::Record>& records = logs[at].records;
    double busy = 0;
    for (const InspectorLog::Record& record : records) {
      busy += record.seconds;
      if (operation_named(name_of(record.collective)).needs_all())
        operations[{logs[at].communicators[record.communicator].id, record.collective, record.sequence}].emplace_back(
            record.seconds, at);
    }
    spans.push_back(records.empty() ? 0
                                    : std::max(busy, records.back().written_seconds - records.front().written_seconds));
  }
  std::vector<double> waited(logs.size());
  std::vector<double> caused(logs.size());
  for (auto& [operation, members] : operations) {
    std::sort(members.begin(), members.end());
    for (const auto& [seconds, process] : members) waited[process] += seconds - members.front().first;
    // Several may be late together, as on one host: those before the widest gap, up to half of the members.
    std::size_t late = 1;
    const auto gap_after = [&, &sorted = members](std::size_t count) {
      return sorted[count].first - sorted[count - 1].first;
    };
    for (std::size_t count = 2; 2 * count <= members.size(); ++count)
      late = gap_after(count) > gap_after(late) ? count : late;
    for (std::size_t at = 0; at < late && members.size() > 1; ++at) caused[members[at].second] += gap_after(late);
  }
  const double span = median(spans);
  const double usual_wait = quantile(waited, 0.75);
  Findings findings;
  for (std::size_t at = 0; at < logs.size(); ++at) {
    if (!(caused[at] > least_share * span) || waited[at] > usual_wait / 4) continue;
    const InspectorLog& log = logs[at];
    const auto whole = std::max_element(log.communicators.begin(), log.communicators.end(),
                                        [](auto& a, auto& b) { return a.size < b.size; });
    const bool ranked = whole->size >= std::ssize(logs);
    findings.push_back(
        {Code::straggler,
         Severity::error,
         text("Process {} on {}{} hardly ever waits, while the others wait for it for {:.0f}% of the time.", log.pid,
              log.host, ranked ? text(" (rank {})", whole->rank) : "", 100 * caused[at] / span),
         "A profiler's trace of a few steps shows whether it is its host or its GPU.",
         {{log.file}},
         {log.host},
         ranked ? std::vector{whole->rank} : std::vector<int>{},
         true});
  }
  if (!findings.empty()) return findings;
  return {
      {Code::no_timings,
       Severity::warning,
       "The inspector's logs show no rank that keeps the others waiting, but they can't show that the job is healthy.",
       "Add a profiler's trace of a few steps from each rank.",
       {{logs.front().file}}}};
}

}  // namespace ringside
