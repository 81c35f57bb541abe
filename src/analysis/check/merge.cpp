#include "analysis/check/merge.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/text.h"

namespace ringside {
namespace {

using FindingKey = std::tuple<std::string, Severity, std::string>;

/// The findings that share a key, in the order of the first of each.
template <typename KeyOf>
std::vector<std::vector<FindingOfRun>> grouped_findings(std::vector<FindingOfRun> findings, KeyOf key_of) {
  std::map<FindingKey, std::size_t> numbers;
  std::vector<std::vector<FindingOfRun>> groups;
  for (FindingOfRun& one : findings) {
    const auto [entry, is_new] =
        numbers.emplace(FindingKey{one.finding.code, one.finding.severity, key_of(one)}, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(std::move(one));
  }
  return groups;
}

FindingOfRun with_all_evidence(const std::vector<FindingOfRun>& group) {
  FindingOfRun first = group.front();
  first.finding.evidence.clear();
  std::set<std::pair<std::string_view, std::int64_t>> seen;
  for (const FindingOfRun& one : group) {
    for (const Place& place : one.finding.evidence) {
      if (seen.emplace(place.file, place.line).second) first.finding.evidence.push_back(place);
    }
  }
  return first;
}

}  // namespace

std::vector<Finding> merge_findings(std::vector<FindingOfRun> findings) {
  constexpr std::size_t most_apart = 3;
  std::vector<FindingOfRun> distinct;
  for (const auto& same :
       grouped_findings(std::move(findings), [](const FindingOfRun& one) { return one.finding.message; }))
    distinct.push_back(with_all_evidence(same));

  const auto job_of = [](const FindingOfRun& one) {
    if (one.job.empty()) return one.finding.message;
    return one.finding.severity == Severity::info ? "" : one.job;
  };
  std::vector<Finding> merged;
  for (std::vector<FindingOfRun>& group : grouped_findings(std::move(distinct), job_of)) {
    if (group.size() <= most_apart) {
      for (FindingOfRun& one : group) merged.push_back(std::move(one.finding));
      continue;
    }
    std::stable_sort(group.begin(), group.end(), [](const auto& a, const auto& b) { return a.speed < b.speed; });
    merged.push_back(with_all_evidence(group).finding);
    merged.back().message += " Other runs are alike; the evidence lists them all.";
  }
  std::stable_sort(merged.begin(), merged.end(),
                   [](const Finding& a, const Finding& b) { return a.severity > b.severity; });
  return merged;
}

}  // namespace ringside
