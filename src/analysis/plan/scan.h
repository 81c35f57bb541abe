#pragma once

#include <optional>
#include <vector>

#include "core/finding.h"
#include "core/plan.h"

namespace ringside {

/// One launch on a node alone (first == second) or on a pair. Nodes are indexes into the plan's hosts.
struct ScanSample {
  std::size_t first = 0;  // at most `second`
  std::size_t second = 0;
  bool valid = false;
  std::optional<double> busbw_gbs;  // unknown for a single rank
  std::optional<double> threshold_gbs;
  bool retest = false;
  Place place;
};

struct ScanResult {
  std::vector<bool> slow;  // for each sample: its nodes were never as fast as their peers
  std::vector<Finding> findings;
  std::vector<std::pair<std::size_t, std::size_t>> retests;  // the next round; they share no node
};

/// Tells slow nodes from slow paths, and says what to run next to be sure. Nodes without samples are left out.
ScanResult analyse_scan(const std::vector<ScanSample>& samples, const Plan& plan);

}  // namespace ringside
