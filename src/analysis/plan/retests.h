#pragma once

#include <map>
#include <set>
#include <utility>
#include <vector>

namespace ringside {

/// Indexes into a plan's hosts, the lower first. A node paired with itself runs alone.
using NodePair = std::pair<std::size_t, std::size_t>;

struct Trial {
  bool slow = false;
  bool retested = false;
};
using Trials = std::map<NodePair, Trial>;

struct RetestPlan {
  std::vector<NodePair> pairs;     // they share no node; none once all is settled
  std::set<std::size_t> suspects;  // the nodes for whose sake they run
};

/// The next round of a scan.
RetestPlan plan_retests(const Trials& trials);

}  // namespace ringside
