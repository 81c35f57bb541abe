#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/compare.h"
#include "analysis/compare/labels.h"

namespace ringside {

/// All that one side has for one collective at one scale.
struct PairSide {
  Run run;                                   // the rows of all its processes, their facts, and those of its evidence
  std::map<std::uint64_t, Samples> samples;  // by total_bytes
  RunPointers timed;
  RunPointers evidence;
};

struct RunPair {
  PairSide base;
  PairSide changed;
  std::vector<std::string> pooled_labels;  // those that tell one side's runs apart, yet match nothing on the other
  std::size_t job = 0;                     // pairs with the same number differ only in their hosts
  std::size_t host_sets = 1;               // how many those are
};

struct RunPairing {
  std::vector<RunPair> pairs;  // each has a size in common
  std::vector<Unmatched> unmatched;
};

/// Pairs runs by collective, scale and group, by the labels that both sides sweep, and by hosts. It points into the
/// logs.
RunPairing pair_runs(const Logs& base, const Logs& changed);

/// Whether a side has debug output and no timings.
bool has_only_debug_lines(const Logs& logs);
/// All the facts of each side, without samples.
RunPair pair_evidence(const Logs& base, const Logs& changed);

}  // namespace ringside
