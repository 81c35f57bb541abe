#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/finding.h"

namespace ringside {

/// What is known of a job's ranks from all of its files.
struct JobRanks {
  int count = 0;
  std::map<int, std::string> hosts;  // of those whose host is known

  /// "rank 3 on gpu01", "ranks 0-15".
  std::string in_words(const std::vector<int>& ranks) const;
  std::vector<std::string> hosts_of(const std::vector<int>& ranks) const;
  /// The finding, with these ranks and their hosts filled in. `blames` marks them as at fault, and not as victims.
  Finding about(Finding finding, const std::vector<int>& ranks, bool blames) const;
};

/// "rank 3", "ranks 0-15".
std::string ranks_in_words(const std::vector<int>& ranks);
/// Ascending, and each once.
std::vector<int> sorted_ranks(std::vector<int> ranks);
/// With its first letter in upper case.
std::string as_sentence(std::string words);

}  // namespace ringside
