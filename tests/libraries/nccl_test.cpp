#include "formats/machine/load.h"
#include "libraries/nccl/exchange_costs.h"
#include "libraries/nccl/pipeline_costs.h"
#include "libraries/nccl/planner.h"
#include "support/support.h"
#include "workload/groups.h"

namespace ringside {
namespace {

using ::testing::ElementsAre;
using enum Collective;
using enum NcclAlgorithm;
using enum Protocol;

constexpr double kib = 1024;
constexpr double mib = kib * kib;

/// All the GPUs of a built-in machine.
struct World {
  World(const std::string& name, int nodes, std::vector<Override> changes = {}, int channels = 0)
      : machine(load_machine(name, with_nodes(std::move(changes), nodes))),
        group(machine, make_groups(machine, {}), channels) {}

  static std::vector<Override> with_nodes(std::vector<Override> changes, int nodes) {
    changes.push_back({"nodes", std::to_string(nodes)});
    return changes;
  }

  Machine machine;
  NcclCommunicator group;
};

Flow flow_of(CostModel& costs, const Message& message) {
  Flow flow;
  costs.describe(message, flow);
  return flow;
}

TEST(NcclSearch, FindsTheChannelsThatNcclLogs) {
  EXPECT_EQ(World("v100-quad", 1).group.channels, 12);
  EXPECT_EQ(World("dgx-a100", 1).group.channels, 24);
  EXPECT_EQ(World("dgx-h100", 1).group.channels, 24);
  EXPECT_EQ(World("dgx-h100", 2).group.channels, 16);
  EXPECT_EQ(World("dgx-h100", 2, {}, 3).group.channels, 3);
}

TEST(NcclSearch, RoutesFitTheLinksThatTheyCross) {
  for (const char* name : {"a100-quad", "dgx-a100", "dgx-h100", "dgx-b200", "gh200-quad", "mi300x"}) {
    const World world(name, 2);
    const RouteSearch& search = world.group.search;
    const double nics = world.group.layout().nics_per_node() * world.group.rates.nic;
    EXPECT_LE(search.ring.routes * search.ring.network_gbs, nics) << name;
    EXPECT_GT(search.ring.routes * search.ring.network_gbs, 0.75 * nics) << name;
  }
}

TEST(NcclCommunicator, GroupsMembersByNodeInTheOrderOfTheirRanks) {
  const World world("dgx-h100", 2, {{"nics", "4"}});
  const NcclCommunicator group(world.machine, {{9, 4, 8, 0, 1}});
  ASSERT_EQ(group.layout().node_count(), 2);
  EXPECT_THAT(group.layout().nodes[0].members, ElementsAre(2, 0));
  EXPECT_THAT(group.layout().nodes[1].members, ElementsAre(3, 4, 1));
  EXPECT_THAT(group.layout().nodes[1].nic_gpus, ElementsAre(0, 1));  // GPUs 0 and 4 share a NIC
  EXPECT_TRUE(group.crosses_network(7, 8));
  EXPECT_FALSE(group.crosses_network(8, 15));
  EXPECT_THAT(error_of([&] { return NcclCommunicator(world.machine, {{3, 3}}); }), HasSubstr("a GPU for each rank"));
}

TEST(NcclCommunicator, ARackOnOneNvlinkSwitchIsOneNode) {
  EXPECT_EQ(World("gb200-nvl72", 18).group.layout().node_count(), 1);
  EXPECT_EQ(World("gb200-nvl72", 20).group.layout().node_count(), 2);
}

TEST(NcclTuner, TradesLatencyForBandwidthAsTheSizeGrows) {
  const World world("dgx-h100", 16);
  const std::vector<NcclChoice> trees = {{tree, simple}, {tree, ll128}, {tree, ll}};
  EXPECT_EQ(tune(world.group, allreduce, trees, 8).protocol, ll);
  EXPECT_EQ(tune(world.group, allreduce, trees, 4 * mib).protocol, ll128);
  const std::vector<NcclChoice> rings = {{ring, ll}, {ring, ll128}, {ring, simple}};
  EXPECT_EQ(tune(world.group, allgather, rings, 8).protocol, ll);
  EXPECT_EQ(tune(world.group, allgather, rings, 16384 * mib).protocol, simple);
  const std::vector<NcclChoice> both = {{ring, simple}, {tree, simple}};
  EXPECT_EQ(tune(world.group, allreduce, both, mib).algorithm, tree);
  EXPECT_EQ(tune(world.group, allreduce, both, 16384 * mib).algorithm, ring);
}

TEST(NcclChunking, ChunksHoldAllTheDataAndFitTheBuffer) {
  const World world("dgx-h100", 2);
  for (const double bytes : {8.0, 100 * kib, 3 * mib, 1000 * mib}) {
    for (const Protocol protocol : all_protocols) {
      for (const auto& [collective, algorithm] : {std::pair(allreduce, ring), {allreduce, tree}, {broadcast, ring}}) {
        const NcclChunking chunking = chunk_call(world.group, collective, {algorithm, protocol}, bytes);
        const double chunk = chunking.slicing.slices * chunking.slicing.slice_bytes;
        const double blocks = collective == allreduce && algorithm == ring ? 16 : 1;
        EXPECT_NEAR(chunk * static_cast<double>(chunking.slicing.chunks) * chunking.lanes * blocks / bytes, 1, 1e-12);
        EXPECT_LE(chunk, buffer_bytes(protocol) / 2);
      }
    }
  }
}

TEST(NcclChunking, ASmallCallUsesFewChannels) {
  const World world("dgx-h100", 2);
  const auto channels = [&](double bytes) {
    return chunk_call(world.group, allreduce, {ring, simple}, bytes).channels;
  };
  EXPECT_EQ(channels(8), 1);
  EXPECT_EQ(channels(128 * kib), 4);
  EXPECT_EQ(channels(mib), 16);
}

TEST(NcclPipelineCosts, AConnectionKnowsNothingOfOthersOnItsLinks) {
  const auto flow_with = [](const std::string& nics) {
    const World world("dgx-h100", 2, {{"nics", nics}});
    PipelineCostModel costs(world.group, {ring, simple}, {.slicing = {.slice_bytes = mib}});
    const Flow flow = flow_of(costs, {0, 8, 0, mib});
    EXPECT_FALSE(flow.hops.empty());
    const NcclLibrary& library = world.group.library;
    for (const Hop& hop : flow.hops) {
      const bool nvlink = world.group.link_kinds[hop.link] == NcclCommunicator::LinkKind::nvlink;
      EXPECT_DOUBLE_EQ(hop.share, 1 / (nvlink ? library.nvlink_efficiency : library.network_efficiency));
    }
    return flow.max_bytes_per_second;
  };
  const double channel = World("dgx-h100", 2).group.library.costs(simple).channel_bytes_per_second;
  EXPECT_DOUBLE_EQ(flow_with("8"), channel);
  EXPECT_DOUBLE_EQ(flow_with("1"), channel);
}

TEST(NcclPipelineCosts, FlagsLoadTheLinksAndTheBufferLimitsALongRoute) {
  const World world("dgx-h100", 2, {{"nic_latency", "1ms"}});
  PipelineCostModel costs(world.group, {ring, ll}, {.slicing = {.slice_bytes = kib}});
  const Flow near = flow_of(costs, {0, 1, 0, kib});
  EXPECT_DOUBLE_EQ(near.hops[0].share,
                   2 / (world.group.library.nvlink_efficiency * world.group.library.costs(ll).efficiency));
  EXPECT_DOUBLE_EQ(near.latency_seconds, world.group.library.costs(ll).hop_seconds);
  EXPECT_FALSE(costs.is_limited_by_buffer());
  EXPECT_NEAR(flow_of(costs, {0, 8, 0, kib}).max_bytes_per_second / (buffer_bytes(ll) / 4e-3), 1, 0.01);
  EXPECT_TRUE(costs.is_limited_by_buffer());
}

TEST(NcclExchangeCosts, PxnCrossesNvlinkAndStaysOnTheReceiversRail) {
  const World world("dgx-h100", 2);
  const auto links = [&](bool pxn, NcclCommunicator::LinkKind kind) {
    ExchangeCostModel costs(world.group, pxn);
    const Flow flow = flow_of(costs, {0, 9, 0, mib});
    return std::count_if(flow.hops.begin(), flow.hops.end(),
                         [&](const Hop& hop) { return world.group.link_kinds[hop.link] == kind; });
  };
  using enum NcclCommunicator::LinkKind;
  EXPECT_EQ(links(true, nvlink), 2);
  EXPECT_EQ(links(true, fabric), 0);
  EXPECT_EQ(links(false, nvlink), 0);
  EXPECT_GT(links(false, fabric), 0);
}

TEST(NcclExchangeCosts, AShortMessageOccupiesANicForItsGap) {
  const World world("dgx-h100", 2);
  ExchangeCostModel costs(world.group, false);
  const Hop nic = flow_of(costs, {0, 8, 0, 8}).hops[0];
  EXPECT_NEAR(8 * nic.share / world.machine.links[nic.link].bytes_per_second, world.group.library.p2p_gap_seconds,
              1e-15);
  EXPECT_EQ(exchange_protocol(16 * kib), ll);
  EXPECT_EQ(exchange_protocol(17 * kib), simple);
}

TEST(NcclPlanner, APlanHasTheChoiceAndItsFixedTimes) {
  const World world("dgx-h100", 1, {{"gpus_per_thread", "8"}});
  const NcclLibrary& library = world.group.library;
  const NcclPlanner planner(world.group, allreduce);
  const CollectivePlan small = planner.plan("", 8).plans.at(0);
  EXPECT_EQ(small.algorithm, "ring");
  EXPECT_NEAR(small.startup_seconds, library.costs(ll).overhead_seconds, library.costs(ll).ramp_seconds / 100);
  EXPECT_DOUBLE_EQ(small.launch_seconds, 8 * library.launch_seconds);
  const CollectivePlan large = planner.plan("", 1 << 30).plans.at(0);
  EXPECT_EQ(large.algorithm, "nvls");
  EXPECT_GE(*std::max_element(large.endpoints.begin(), large.endpoints.end()), world.machine.hosts.size());
  EXPECT_FALSE(planner.plan("", 0).moves_data);
  EXPECT_EQ(planner.resolve("NVLS_Tree"), "nvls-tree");
  EXPECT_EQ(NcclPlanner(world.group, allreduce, 0, "LL128").plan("tree", 8).choice.protocol, ll128);
}

}  // namespace
}  // namespace ringside
