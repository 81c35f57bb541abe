#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/check.h"
#include "analysis/plan/retests.h"

namespace ringside {

/// One launch on a node alone or on a pair.
struct ScanSample {
  NodePair nodes;
  Verdict verdict = Verdict::invalid;  // of its log, against the threshold or the prediction
  std::optional<double> busbw_gbs;     // unknown for a single rank
  bool retest = false;
  Place place;
  bool below_expected = false;  // even if by too little to fail
};

struct Scan {
  std::string title;
  std::vector<std::string> hosts;
  double tolerance = 0;
  std::vector<ScanSample> samples;
};

struct ScanResult {
  struct Sample {
    Verdict verdict = Verdict::unjudged;
    bool explained = false;  // the scan's findings, or a better launch on its nodes, take the place of its own
  };
  std::vector<Sample> samples;
  Findings findings;
  std::vector<NodeMatrix> matrices;  // nodes alone, and pairs
  std::vector<NodePair> retests;     // the next round; they share no node
};

/// Marks what is slow, explains what retests confirmed, and says what to run next. Nodes without samples are left out.
ScanResult analyse_scan(const Scan& scan);

}  // namespace ringside
