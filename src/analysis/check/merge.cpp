#include "analysis/check/merge.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

using FindingKey = std::tuple<Code, Severity, std::string>;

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

/// Without numbers, and without the units that change with them.
std::string without_figures(std::string_view message) {
  std::string words;
  for (const std::string_view word : split_blanks(message)) {
    if (std::none_of(word.begin(), word.end(), is_digit) && word.find("iB") != 1 && word.find("B/s") != 1)
      words += word;
  }
  return words;
}

}  // namespace

std::vector<Finding> merge_findings(std::vector<FindingOfRun> findings) {
  std::vector<FindingOfRun> distinct;
  for (const auto& same :
       grouped_findings(std::move(findings), [](const FindingOfRun& one) { return one.finding.message; }))
    distinct.push_back(with_all_evidence(same));

  // Information is folded across jobs too, once there is much of one kind.
  constexpr int most_apart = 3;
  std::map<Code, int> infos;
  for (const FindingOfRun& one : distinct) infos[one.finding.code] += one.finding.severity == Severity::info ? 1 : 0;
  const auto likeness = [&](const FindingOfRun& one) -> std::string {
    if (one.job.empty()) return one.finding.message;
    const bool many = one.finding.severity == Severity::info && infos.at(one.finding.code) > most_apart;
    return many && one.finding.code != Code::hosts_differ ? "" : one.job + without_figures(one.finding.message);
  };
  std::vector<Finding> merged;
  for (std::vector<FindingOfRun>& group : grouped_findings(std::move(distinct), likeness)) {
    std::stable_sort(group.begin(), group.end(), [](const auto& a, const auto& b) { return a.speed < b.speed; });
    merged.push_back(with_all_evidence(group).finding);
    if (group.size() > 1) merged.back().message += text(" The evidence includes {} more like this.", group.size() - 1);
  }
  sort_findings(merged);
  return merged;
}

}  // namespace ringside
