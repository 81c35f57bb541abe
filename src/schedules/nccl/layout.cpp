#include "schedules/nccl/layout.h"

#include <algorithm>

namespace ringside {
namespace {

/// start, start + 1, start - 1, start + 2... on a circle. For an even size, the paths from all starts together use
/// each directed pair once (Walecki's construction).
std::vector<int> zigzag(int size, int start) {
  std::vector<int> places(size);
  for (int at = 0; at < size; ++at) places[at] = (start + size + (at % 2 == 1 ? (at + 1) / 2 : -at / 2)) % size;
  return places;
}

/// GPU 0, and then a zigzag over the others, forwards or backwards: 2(g - 1) rings that use each link twice.
std::vector<int> closed_route(int size, int route) {
  std::vector<int> places = zigzag(size - 1, route % (size - 1));
  if (route / (size - 1) % 2 == 1) std::reverse(places.begin(), places.end());
  for (int& place : places) ++place;
  places.insert(places.begin(), 0);
  return places;
}

std::vector<int> route_between_nics(const NcclNode& node, int route) {
  const std::size_t count = node.nic_gpus.size();
  std::vector<int> places = zigzag(static_cast<int>(node.members.size()), node.nic_gpus[route % count]);
  if (count > 1) {
    const int exit = node.nic_gpus[(route + count / 2) % count];
    std::iter_swap(std::find(places.begin(), places.end(), exit), places.end() - 1);
  }
  return places;
}

}  // namespace

int NcclLayout::gpus_per_node() const {
  std::size_t most = 0;
  for (const NcclNode& node : nodes) most = std::max(most, node.members.size());
  return static_cast<int>(most);
}

int NcclLayout::nics_per_node() const {
  std::size_t fewest = nodes.front().nic_gpus.size();
  for (const NcclNode& node : nodes) fewest = std::min(fewest, node.nic_gpus.size());
  return static_cast<int>(fewest);
}

int NcclLayout::distinct_routes(bool trees) const {
  if (const NodeRoutes* found = nodes.front().routes.get()) {
    const std::vector<NodeRoute>& list = trees ? found->trees : found->rings;
    const auto is_like_first = [&](const NodeRoute& route) { return route.order == list.front().order; };
    return nodes.size() == 1 && std::all_of(list.begin(), list.end(), is_like_first) ? 1 : routes;
  }
  if (nodes.size() > 1) return std::min(routes, nics_per_node());
  return direct_links ? std::max(1, 2 * (members - 1)) : 1;
}

std::vector<int> visiting_order(const NcclLayout& layout, int node, int route, bool tree) {
  const NcclNode& here = layout.nodes[node];
  const bool alone = layout.nodes.size() == 1;
  if (here.members.size() == 1 || (alone && !layout.direct_links && !here.routes)) return here.members;
  std::vector<int> order = here.routes ? (tree ? here.routes->trees : here.routes->rings)[route].order
                           : alone     ? closed_route(layout.members, route)
                                       : route_between_nics(here, route);
  for (int& place : order) place = here.members[place];
  return order;
}

bool runs_backwards(const NcclLayout& layout, int node, int route) {
  const NodeRoutes* found = layout.nodes[node].routes.get();
  return node % 2 == 1 && (found == nullptr || found->rings[route].nic_in != found->rings[route].nic_out);
}

}  // namespace ringside
