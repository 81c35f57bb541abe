#include "schedules/nccl/node_tree.h"

#include <bit>

namespace ringside {
namespace {

/// A node's height is the place of its lowest set bit. Node 0 sits above them all, with one child.
NodeTreeLinks first_tree_links(int nodes, int node) {
  NodeTreeLinks links;
  if (node == 0) {
    if (nodes > 1) links.children[0] = static_cast<int>(std::bit_floor(static_cast<unsigned>(nodes - 1)));
    return links;
  }
  const int bit = node & -node;
  const int higher = (node ^ bit) | (2 * bit);
  links.parent = higher < nodes ? higher : node ^ bit;
  if (bit > 1) links.children[0] = node - bit / 2;
  int offset = bit / 2;
  while (node + offset >= nodes) offset /= 2;
  if (offset > 0) links.children[1] = node + offset;
  return links;
}

}  // namespace

NodeTreeLinks node_tree_links(int nodes, int node, bool second_tree) {
  if (!second_tree) return first_tree_links(nodes, node);
  const bool mirrored = nodes % 2 == 0;
  const auto moved = [&](int other) { return other < 0 ? -1 : mirrored ? nodes - 1 - other : (other + 1) % nodes; };
  const NodeTreeLinks links = first_tree_links(nodes, mirrored ? nodes - 1 - node : (node + nodes - 1) % nodes);
  return {moved(links.parent), {moved(links.children[0]), moved(links.children[1])}};
}

}  // namespace ringside
