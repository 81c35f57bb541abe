#pragma once

// The searches of the stages, each for the ledger's present collective. They add what they find to the faults.

#include <vector>

#include "analysis/stages/faults.h"
#include "analysis/stages/pair_search.h"

namespace ringside::stages {

struct Search {
  const Staging& staging;
  Ledger& ledger;
  Faults& faults;
};

/// The hosts of each leaf, in the order of the leaves.
std::vector<Hosts> by_leaf(const Staging& staging, const Hosts& hosts);
/// Likewise, but hosts that are alone on their leaves are put together, or else with others.
std::vector<Block> leaf_blocks(const Staging& staging, const Hosts& hosts, const Gpus& gpus = {});

/// Each host alone. A slow one's GPUs then run in pairs.
void test_nodes(const Search& search);
/// Neighbours on a leaf. A slow host's NICs are then tried one by one.
void test_pairs(const Search& search);
/// Each block as one job. Of one that goes badly: its pairs, which take a single round; failing that, its halves.
void test_groups(const Search& search, std::vector<Block> groups);
/// Two leaves at a time, with their hosts taking turns in the ring, so that all traffic takes the uplinks.
void test_across_leaves(const Search& search, std::vector<Hosts> leaves);

}  // namespace ringside::stages
