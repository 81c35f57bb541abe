// NCCL's tree allreduce. The GPUs of a node form a chain, and the first GPUs of the chains form a binary tree of the
// nodes. Each edge carries a channel's data once up and once down, and the two overlap. Half of the channels use a
// second tree, so that every node sends twice the data over the network, or only once if there are two nodes.

#include <memory>

#include "schedules/nccl/node_tree.h"
#include "schedules/nccl/pipeline.h"

namespace ringside {
namespace {

struct NcclChains {
  struct Place {
    int node = 0;
    int above = -1;
    int below = -1;
  };
  std::vector<Place> places;  // by member
  std::vector<int> firsts;    // by node
};

NcclChains chains_on_route(const NcclLayout& layout, int route) {
  NcclChains chains{.places = std::vector<NcclChains::Place>(layout.members)};
  for (int node = 0; node < layout.node_count(); ++node) {
    const std::vector<int> order = visiting_order(layout, node, route, true);
    chains.firsts.push_back(order.front());
    for (std::size_t at = 0; at < order.size(); ++at) {
      chains.places[order[at]] = {node, at > 0 ? order[at - 1] : -1, at + 1 < order.size() ? order[at + 1] : -1};
    }
  }
  return chains;
}

struct GpuTreeLinks {
  int parent = -1;
  bool parent_is_root = false;
  std::array<int, 3> children{-1, -1, -1};
};

GpuTreeLinks gpu_tree_links(const NcclChains& chains, int gpu, bool second_tree) {
  const NcclChains::Place& place = chains.places[gpu];
  const int nodes = static_cast<int>(chains.firsts.size());
  const int root = chains.firsts[!second_tree ? 0 : nodes % 2 == 0 ? nodes - 1 : 1 % nodes];
  GpuTreeLinks links{.parent = place.above, .children = {place.below, -1, -1}};
  if (place.above < 0) {
    const NodeTreeLinks outside = node_tree_links(nodes, place.node, second_tree);
    const auto first_of = [&](int node) { return node < 0 ? -1 : chains.firsts[node]; };
    links.parent = first_of(outside.parent);
    links.children = {place.below, first_of(outside.children[0]), first_of(outside.children[1])};
  }
  links.parent_is_root = links.parent == root;
  return links;
}

/// The root turns the sums round in its first role, and has nothing to do in its second.
bool climb_or_descend(const GpuTreeLinks& links, const Slicing& slicing, int gpus, const Turn& turn, Step& step) {
  const bool descending = turn.member >= gpus;
  const std::int64_t messages = slicing.chunks * slicing.slices;
  StepMessages current;
  if ((descending && links.parent < 0) || !find_step_messages(turn.number, messages, 0, current, step)) return false;
  const Blocks sent{turn.lane * messages + current.send, 1};
  const Blocks received{turn.lane * messages + current.receive, 1};
  if (current.send >= 0 && !descending && links.parent >= 0) {
    step.send(links.parent, slicing.slice_bytes, sent);
  } else if (current.send >= 0) {
    for (const int child : links.children) {
      if (child >= 0) step.send(gpus + child, slicing.slice_bytes, sent);
    }
  }
  if (current.receive >= 0 && descending) {
    step.receive(links.parent_is_root ? links.parent : gpus + links.parent, received);
  } else if (current.receive >= 0) {
    for (const int child : links.children) {
      if (child >= 0) step.receive_and_add(child, received);
    }
  }
  return true;
}

}  // namespace

Pipeline nccl_tree(const NcclLayout& layout) {
  const auto chains = std::make_shared<std::vector<NcclChains>>();
  for (int route = 0, routes = layout.distinct_routes(true); route < routes; ++route) {
    chains->push_back(chains_on_route(layout, route));
  }
  const int gpus = layout.members;
  Pipeline pipeline;
  for (int role = 0; role < 2 * gpus; ++role) pipeline.places.push_back(role % gpus);
  pipeline.schedule = [chains, gpus, routes = layout.routes](const Slicing& slicing) -> Schedule {
    return [=](const Call& /*call*/, const Turn& turn, Step& step) {
      const int gpu = turn.member < gpus ? turn.member : turn.member - gpus;
      const bool second_tree = turn.lane / routes % 2 == 1;
      const GpuTreeLinks links = gpu_tree_links((*chains)[turn.lane % chains->size()], gpu, second_tree);
      return climb_or_descend(links, slicing, gpus, turn, step);
    };
  };
  return pipeline;
}

}  // namespace ringside
