#include "analysis/check/merge.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "core/code.h"
#include "core/text.h"

namespace ringside {
namespace {

struct FindingOfRun {
  Finding finding;
  std::string job;   // runs of one job differ only in where or when they ran; empty for a finding to keep as it is
  double speed = 0;  // the slowest run's finding speaks for the others
};

/// What many runs show together says more than what each shows alone, and the worst runs come first.
std::vector<FindingOfRun> with_their_jobs(const std::vector<Judgement>& runs, const Findings& joint) {
  std::vector<FindingOfRun> all;
  for (const Finding& finding : joint)
    all.push_back({finding, finding.severity == Severity::info || finding.code == Code::unreadable_row ? "all" : ""});
  for (const Verdict verdict : {Verdict::invalid, Verdict::fail, Verdict::unjudged, Verdict::pass}) {
    for (const Judgement& judged : runs) {
      if (judged.verdict != verdict) continue;
      const double speed = judged.plateau_busbw_gbs.value_or(0) / judged.expected_busbw_gbs.value_or(1);
      for (const Finding& finding : judged.findings) all.push_back({finding, describe(judged.run), speed});
    }
  }
  return all;
}

template <typename Item>
void unite(std::vector<Item>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

using FindingKey = std::tuple<Code, Severity, bool, std::string>;

/// The findings that share a key, in the order of the first of each.
template <typename KeyOf>
std::vector<std::vector<FindingOfRun>> grouped_findings(std::vector<FindingOfRun> findings, KeyOf key_of) {
  std::map<FindingKey, std::size_t> numbers;
  std::vector<std::vector<FindingOfRun>> groups;
  for (FindingOfRun& one : findings) {
    const auto [entry, is_new] = numbers.emplace(
        FindingKey{one.finding.code, one.finding.severity, one.finding.blames, key_of(one)}, groups.size());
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
    first.finding.hosts.insert(first.finding.hosts.end(), one.finding.hosts.begin(), one.finding.hosts.end());
    first.finding.ranks.insert(first.finding.ranks.end(), one.finding.ranks.begin(), one.finding.ranks.end());
  }
  unite(first.finding.hosts);
  unite(first.finding.ranks);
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

Findings merge_findings(const std::vector<Judgement>& runs, const Findings& joint) {
  std::vector<FindingOfRun> distinct;
  for (const auto& same :
       grouped_findings(with_their_jobs(runs, joint), [](const FindingOfRun& one) { return one.finding.message; }))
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
