#include <map>
#include <set>

#include "core/text.h"
#include "schedules/nccl/exchange.h"
#include "schedules/nccl/node_tree.h"
#include "schedules/nccl/pipeline.h"
#include "support/support.h"
#include "support/symbolic.h"

namespace ringside {
namespace {

NcclLayout even_layout(int nodes, int gpus, int nics, bool direct_links) {
  NcclLayout layout{.members = nodes * gpus, .direct_links = direct_links, .routes = 2};
  for (int node = 0; node < nodes; ++node) {
    NcclNode& here = layout.nodes.emplace_back();
    for (int gpu = 0; gpu < gpus; ++gpu) here.members.push_back(node * gpus + gpu);
    for (int nic = 0; nodes > 1 && nic < std::min(nics, gpus); ++nic) here.nic_gpus.push_back(nic);
  }
  return layout;
}

std::vector<NcclLayout> awkward_layouts() {
  return {even_layout(1, 2, 1, false), even_layout(1, 7, 1, false), even_layout(1, 3, 1, true),
          even_layout(1, 4, 1, true),  even_layout(2, 1, 1, false), even_layout(2, 4, 4, false),
          even_layout(3, 4, 2, true),  even_layout(5, 3, 1, false), even_layout(6, 2, 2, false)};
}

TEST(NcclSchedules, RingsGiveEveryMemberItsResult) {
  using enum Collective;
  constexpr int lanes = 3;
  for (const NcclLayout& layout : awkward_layouts()) {
    for (const Collective collective : {allreduce, allgather, reduce_scatter, broadcast, reduce}) {
      for (const Slicing slicing : {Slicing{1, 1, 8}, Slicing{3, 2, 8}}) {
        const bool rooted = collective == broadcast || collective == reduce;
        const std::uint64_t count =
            8 * lanes * slicing.chunks * slicing.slices * (collective == allreduce ? layout.members : 1);
        const Call call{collective, layout.members, rooted ? layout.members / 2 : 0, count};
        EXPECT_EQ(fault_in({nccl_ring(layout, collective).schedule(slicing), call, lanes, 0, false, true}), "")
            << name_of(collective) << " on " << layout.members << " GPUs in " << layout.node_count() << " nodes";
      }
    }
  }
}

/// The roles beyond a GPU's first start without data, and the result is wherever a GPU's last role leaves it.
std::string fault_in_roles(const NcclLayout& layout, const Pipeline& pipeline, int lanes) {
  constexpr Slicing slicing{2, 2, 840};
  const Call call{Collective::allreduce, layout.members, 0, std::uint64_t{840} * 4 * lanes};
  return fault_in({.schedule = pipeline.schedule(slicing),
                   .call = call,
                   .lanes = lanes,
                   .switches = static_cast<int>(pipeline.places.size()) - layout.members,
                   .aligned = false,
                   .buffered = true,
                   .results_in_second_role = true});
}

TEST(NcclSchedules, TreesAndNvlsGiveEveryGpuTheSum) {
  for (const NcclLayout& layout : awkward_layouts()) {
    SCOPED_TRACE(text("{} GPUs in {} nodes", layout.members, layout.node_count()));
    EXPECT_EQ(fault_in_roles(layout, nccl_tree(layout), 4), "");
    EXPECT_EQ(fault_in_roles(layout, nccl_nvls(layout), 2), "");
    if (layout.node_count() == 1) continue;
    EXPECT_EQ(fault_in_roles(layout, nccl_nvls(layout, true), 2), "");
  }
}

TEST(NcclSchedules, AlltoallSendsOnceBetweenEveryTwoMembers) {
  const Call call{Collective::alltoall, 7, 0, 10};
  std::multiset<std::pair<int, int>> sent;
  std::multiset<std::pair<int, int>> received;
  for (int member = 0; member < call.members; ++member) {
    for (int lane = 0; lane < nccl_exchange_lanes(call); ++lane) {
      Step step;
      ASSERT_TRUE(nccl_exchange(call, {member, lane, 0}, step));
      for (const Transfer& one : step.transfers) {
        one.direction == Direction::receive ? received.emplace(one.peer, member) : sent.emplace(member, one.peer);
      }
    }
  }
  EXPECT_EQ(sent, received);
  EXPECT_EQ(sent.size(), 42);
  EXPECT_EQ(std::set(sent.begin(), sent.end()).size(), 42);
}

/// The bytes that each role sends in its first step, for slices of one byte, by the role that gets them.
std::map<std::pair<int, int>, double> first_sends(const Pipeline& pipeline, const Call& call) {
  std::map<std::pair<int, int>, double> sends;
  for (int role = 0; role < std::ssize(pipeline.places); ++role) {
    Step step;
    pipeline.schedule({})(call, {role, 0, 1}, step);
    for (const Transfer& one : step.transfers) sends[{role, one.peer}] = one.bytes;
  }
  return sends;
}

TEST(NcclSchedules, PatBringsEachBlockToEachGpuOnce) {
  for (int gpus = 2; gpus <= 13; ++gpus) {
    const Call call{Collective::allgather, gpus};
    // Whose blocks a GPU holds, by their distance behind it. It passes on the nearest ones.
    std::set<int> held{0};
    for (const auto& [roles, blocks] : first_sends(nccl_pat(even_layout(gpus, 1, 1, false), call.collective), call)) {
      if (roles.first % gpus != 0) continue;
      const std::vector<int> known(held.begin(), held.end());
      for (int at = 0; at < blocks; ++at) EXPECT_TRUE(held.insert(known.at(at) + roles.second % gpus).second);
    }
    EXPECT_EQ(held.size(), gpus);
    EXPECT_EQ(*held.rbegin(), gpus - 1);
  }
}

TEST(NcclSchedules, NvlsGathersWithOneBlockUpAndAllDown) {
  const Call call{Collective::allgather, 4};
  const auto sends = first_sends(nccl_nvls_blocks(even_layout(1, 4, 1, false), call.collective), call);
  EXPECT_EQ(sends.size(), 8);
  for (const auto& [roles, blocks] : sends) EXPECT_EQ(blocks, roles.first < 4 ? 1 : 4);
}

TEST(NcclSchedules, NoNodeButTheFirstHasChildrenInBothTrees) {
  for (int nodes = 2; nodes <= 33; ++nodes) {
    for (int node = 0; node < nodes; ++node) {
      int trees_with_children = 0;
      for (const bool second : {false, true}) {
        const NodeTreeLinks links = node_tree_links(nodes, node, second);
        trees_with_children += std::max(links.children[0], links.children[1]) >= 0 ? 1 : 0;
        if (links.parent < 0) continue;
        EXPECT_THAT(node_tree_links(nodes, links.parent, second).children, ::testing::Contains(node));
      }
      EXPECT_LE(trees_with_children, node == 0 ? 2 : 1) << node << " of " << nodes;
    }
  }
}

TEST(NcclSchedules, RoutesLoadDirectLinksEvenly) {
  for (const int gpus : {3, 4, 8}) {
    const NcclLayout layout = even_layout(1, gpus, 1, true);
    std::multiset<std::pair<int, int>> edges;
    for (int route = 0; route < layout.distinct_routes(); ++route) {
      const std::vector<int> order = visiting_order(layout, 0, route);
      for (int at = 0; at < gpus; ++at) edges.emplace(order[at], order[(at + 1) % gpus]);
    }
    for (const auto& edge : edges) EXPECT_EQ(edges.count(edge), 2) << gpus << " GPUs";
  }
}

}  // namespace
}  // namespace ringside
