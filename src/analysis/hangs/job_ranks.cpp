#include "analysis/hangs/job_ranks.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "analysis/check/facts.h"
#include "core/text.h"

namespace ringside {

std::string JobRanks::in_words(const std::vector<int>& ranks) const {
  const std::vector<std::string> names = hosts_of(ranks);
  return ranks_in_words(ranks) + (names.empty() || names.size() > 2 ? "" : " on " + listed(names));
}

std::vector<std::string> JobRanks::hosts_of(const std::vector<int>& ranks) const {
  std::set<std::string> names;
  for (const int rank : ranks) {
    if (const auto host = hosts.find(rank); host != hosts.end()) names.insert(host->second);
  }
  return {names.begin(), names.end()};
}

Finding JobRanks::about(Finding finding, const std::vector<int>& ranks, bool blames) const {
  finding.ranks = ranks;
  finding.hosts = hosts_of(ranks);
  finding.blames = blames;
  return finding;
}

std::string ranks_in_words(const std::vector<int>& ranks) {
  return text("{} {}", ranks.size() == 1 ? "rank" : "ranks", as_ranges(ranks));
}

std::vector<int> sorted_ranks(std::vector<int> ranks) {
  std::sort(ranks.begin(), ranks.end());
  ranks.erase(std::unique(ranks.begin(), ranks.end()), ranks.end());
  return ranks;
}

std::string as_sentence(std::string words) {
  if (!words.empty()) words.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(words.front())));
  return words;
}

}  // namespace ringside
