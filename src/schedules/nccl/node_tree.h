#pragma once

#include <array>

namespace ringside {

/// A node's neighbours in one of NCCL's two binary trees; -1 where there is none.
struct NodeTreeLinks {
  int parent = -1;
  std::array<int, 2> children{-1, -1};
};

/// Nodes with children in the first tree are leaves of the second, except for node 0 if their number is odd.
NodeTreeLinks node_tree_links(int nodes, int node, bool second_tree);

}  // namespace ringside
