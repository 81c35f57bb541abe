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
  /// The finding, with these ranks and their hosts.
  Finding about(Finding finding, const std::vector<int>& ranks, bool blames) const;
};

/// With its first letter in upper case.
std::string as_sentence(std::string words);

}  // namespace ringside
