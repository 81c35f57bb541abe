#pragma once

#include <functional>
#include <vector>

#include "analysis/stages/ledger.h"

namespace ringside::stages {

/// Two or more members that are paired with each other: the hosts of a leaf, or the leaves of a fabric.
struct Block {
  std::vector<std::size_t> members;
  Gpus gpus;
  bool control = false;
};

struct PairFindings {
  struct Culprit {
    std::size_t member = 0;
    Gpus gpus;
    Results bad;                   // all its pairs
    std::size_t partner = 0;       // a good member
    const Result* good = nullptr;  // that partner's good pair
  };
  struct BadBlock {
    Block block;
    double share = 0;  // of the standard, in its best pairs
    Results bad;
  };
  struct BadPair {
    std::vector<std::size_t> members;
    Results bad;
  };

  std::vector<Culprit> culprits;
  std::vector<BadBlock> blocks;  // in which no pair is good
  std::vector<BadPair> pairs;    // of members that are good with others
  bool any_sound = false;        // some pair is good, and doesn't fall short of its prediction either
};

/// The hosts that try two members against each other.
using HostsOfPair = std::function<Hosts(std::size_t, std::size_t)>;

/// Pairs the members of each block, and retests until each bad pair is put down to a member, its block or the pair
/// itself, or has gone well again. The rounds don't grow with the number of members.
PairFindings search_pairs(Ledger& ledger, const std::vector<Block>& blocks, const HostsOfPair& hosts_of, bool retest);

}  // namespace ringside::stages
