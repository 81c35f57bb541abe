// The exact run is the folded one's oracle.
#include <deque>

#include "execute/exact.h"
#include "execute/folded/nccl_folder.h"
#include "execute/folded/sampling.h"
#include "execute/predict/predict.h"
#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

const std::vector<Override> fold_conditions{
    {"routing", "spread"}, {"slow_link", "node1.nic0=3x"}, {"routing", "hashed"}};

/// Gives the number of sizes that were folded, which the caller must check: the others can't be compared.
[[nodiscard]] int expect_folded_as_exact(const Machine& machine, PredictRequest request, double tolerance = 0.02) {
  request.method = "folded";
  const std::vector<Row> rows = predict(machine, request).runs.at(0).rows;
  request.method = "exact";
  int count = 0;
  for (const Row& folded : rows) {
    if (folded.method != "folded") continue;
    request.sizes = {folded.total_bytes};
    const Row exact = predict(machine, request).runs.at(0).rows.at(0);
    EXPECT_EQ(exact.method, "exact");
    EXPECT_NEAR(folded.seconds / exact.seconds, 1, tolerance)
        << name_of(request.collective) << " by " << request.algorithm << " at " << exact.total_bytes;
    ++count;
  }
  return count;
}

Machine five_gpu_nodes(const Override& condition) {
  return load_machine(
      "dgx-h100",
      {{"nodes", "5"}, {"gpus", "4"}, {"nics", "2"}, {"nodes_per_leaf", "2"}, {"fabric.reduction", "true"}, condition});
}

TEST(Folded, NcclsRingsAndExchangesAreWithinTwoPercentOfExact) {
  using enum Collective;
  const std::vector<std::pair<Collective, std::string>> cases{
      {allreduce, "ring"}, {allgather, "ring"}, {alltoall, "pxn"}, {alltoall, "direct"}, {gather, "pxn"}};
  for (const Override& condition : fold_conditions) {
    SCOPED_TRACE(condition.value);
    const Machine machine = five_gpu_nodes(condition);
    for (const auto& [collective, algorithm] : cases) {
      EXPECT_EQ(expect_folded_as_exact(machine, {collective, {8, 1 << 18, 1 << 25}, {}, algorithm}), 3);
    }
  }
}

TEST(Folded, RingsWhoseChannelsFallOutOfStepAreWithinTwoPercentOfExact) {
  const Machine machine = load_machine("dgx-h100", {{"nodes", "2"}});
  EXPECT_EQ(expect_folded_as_exact(machine, {Collective::allgather, {1 << 23, 1 << 25}, {}, "ring"}), 2);
}

// While a tree fills or drains, some of its connections are idle, and the others use their shares of the links.
TEST(Folded, NcclsTreesAndChainsAreWithinFourPercentOfExact) {
  using enum Collective;
  const std::vector<std::pair<Collective, std::string>> cases{
      {allreduce, "tree"}, {allreduce, "nvls-tree"}, {allreduce, "nvls"}, {broadcast, "ring"}};
  for (const Override& condition : fold_conditions) {
    SCOPED_TRACE(condition.value);
    const Machine machine = five_gpu_nodes(condition);
    for (const auto& [collective, algorithm] : cases) {
      EXPECT_EQ(expect_folded_as_exact(machine, {collective, {8, 1 << 18, 1 << 23}, {}, algorithm}, 0.04), 3);
    }
  }
}

TEST(Folded, FixedSharesGiveTheTimeOfATreesMessagesAtThoseShares) {
  const Machine machine = five_gpu_nodes(fold_conditions[1]);
  const NcclCommunicator group(machine, make_groups(machine, {}));
  const NcclPlanner planner(group, Collective::allreduce);
  const NcclFolder folder(planner);
  for (const char* algorithm : {"tree", "nvls-tree"}) {
    NcclCall call = planner.plan(algorithm, 1 << 23);
    const CollectivePlan unit = planner.pipelines(call.choice.algorithm, {}, call.chunking.lanes).front();
    std::deque<LaneConnections> connections;
    Lanes lanes;
    for (int lane = 0; lane < unit.lanes; ++lane)
      lanes.push_back(&connections.emplace_back(group, call.choice.algorithm, unit, 0, lane));
    const ConnectionLoads loads(group, call.choice.algorithm, lanes);
    const double fixed = folder.fold(call, NcclFolder::Detail::fixed_shares).fluid.stream_seconds;
    EXPECT_GT(fixed, 1.02 * folder.fold(call, NcclFolder::Detail::time).fluid.stream_seconds) << algorithm;
    call.plans[0].costs = std::make_shared<FixedShareCosts>(group, loads, call.choice, call.chunking);
    EXPECT_NEAR(fixed / simulate_exact(machine, call.plans).seconds, 1, 0.02) << algorithm;
  }
}

TEST(Folded, APhasedCallIsFarLessWorkThanItsMessages) {
  const Machine machine = load_machine("dgx-h100", {{"nodes", "16"}});
  const NcclCommunicator group(machine, make_groups(machine, {}));
  const NcclPlanner planner(group, Collective::allreduce);
  const FluidForm fluid = NcclFolder(planner).fold(planner.plan("tree", 1 << 24), NcclFolder::Detail::phases).fluid;
  ASSERT_TRUE(fluid.phased);
  EXPECT_LT(static_cast<double>(fluid.phased->alone.size()), fluid.messages / 20);
}

TEST(Folded, ASampleOfAnAlltoallStandsForAllOfIt) {
  const Machine machine = load_machine(
      "dgx-h100",
      {{"nodes", "20"}, {"nodes_per_leaf", "4"}, {"oversubscription", "2"}, {"slow_link", "leaf1.uplinks=2x"}});
  EXPECT_EQ(expect_folded_as_exact(machine, {Collective::alltoall, {1 << 30}}), 1);
}

TEST(Folded, MpiRoundsAreWithinTwoPercentOrLeftToTheExactDriver) {
  using enum Collective;
  const std::vector<std::uint64_t> sizes{48 << 10, 12 << 20};
  for (const Override& condition : fold_conditions) {
    SCOPED_TRACE(condition.value);
    const Machine machine = load_machine(
        "cpu-cluster",
        {{"nodes", "20"}, {"ranks_per_node", "2"}, {"nodes_per_router", "2"}, {"routers_per_group", "2"}, condition});
    EXPECT_EQ(expect_folded_as_exact(machine, {allreduce, sizes, {}, "ring"}), 2);
    EXPECT_EQ(expect_folded_as_exact(machine, {alltoall, sizes, {}, "direct"}), 1);  // the small size is too short
    for (const char* drifting : {"halving-doubling", "double-binary-tree"}) {
      EXPECT_EQ(expect_folded_as_exact(machine, {allreduce, sizes, {}, drifting}), 0) << drifting;
    }
    if (condition.value == "spread") continue;
    for (const char* drifting : {"bruck", "pairwise"}) {
      EXPECT_EQ(expect_folded_as_exact(machine, {allreduce, sizes, {}, drifting}), 0) << drifting;
    }
  }
}

TEST(Folded, EachOfMpisAlgorithmsIsFoldedWhereItsMembersStayInStep) {
  const auto folded_sizes = [](const std::string& algorithm, int nodes, int per_node, const std::string& routing) {
    const Machine machine = load_machine("cpu-cluster", {{"nodes", std::to_string(nodes)},
                                                         {"ranks_per_node", std::to_string(per_node)},
                                                         {"nodes_per_router", "2"},
                                                         {"routers_per_group", "2"},
                                                         {"routing", routing}});
    return expect_folded_as_exact(machine, {Collective::allreduce, {48 << 10, 12 << 20}, {}, algorithm});
  };
  EXPECT_EQ(folded_sizes("halving-doubling", 16, 2, "spread"), 2);
  EXPECT_EQ(folded_sizes("bruck", 20, 2, "spread"), 1);
  EXPECT_EQ(folded_sizes("pairwise", 20, 2, "spread"), 1);
  EXPECT_EQ(folded_sizes("hierarchical-ring", 20, 2, "spread"), 1);
  EXPECT_EQ(folded_sizes("hierarchical-ring", 20, 2, "hashed"), 1);
  EXPECT_EQ(expect_folded_as_exact(load_machine("cpu-cluster", {{"nodes", "3"}, {"ranks_per_node", "1"}}),
                                   {Collective::allreduce, {48, 48 << 10}, {}, "double-binary-tree"}),
            2);
}

TEST(Folded, LinksWhoseMessagesComeFromNearAndFarAreNotMerged) {
  const Machine machine = load_machine(
      "cpu-cluster", {{"nodes", "41"}, {"ranks_per_node", "2"}, {"nodes_per_router", "4"}, {"routers_per_group", "4"}});
  EXPECT_GE(expect_folded_as_exact(machine, {Collective::alltoall, {128 << 10, 8 << 20}, {}, "bruck"}), 1);
}

TEST(Folded, MembersInStepAreFoldedAndDriftingOnesAreNot) {
  const auto folded_rows = [](const std::string& slow_link) {
    const Machine machine =
        load_machine("cpu-cluster", {{"nodes", "8"}, {"ranks_per_node", "4"}, {"slow_link", slow_link}});
    return expect_folded_as_exact(machine, {Collective::allreduce, {1 << 24}, {}, "halving-doubling"});
  };
  EXPECT_EQ(folded_rows("none"), 1);
  EXPECT_EQ(folded_rows("node1.nic0=3x"), 0);
}

TEST(Folded, SamplesWeighEveryRoundOnceAndStayFew) {
  for (const std::int64_t count : {0, 1, 17, 200, 16383, 131071}) {
    const std::vector<RoundSample> samples = sample_rounds(count, 8);
    double rounds = 0;
    double distances = 0;
    for (const RoundSample& sample : samples) {
      rounds += sample.rounds;
      distances += sample.rounds * static_cast<double>(sample.number);
    }
    EXPECT_EQ(rounds, count);
    EXPECT_NEAR(distances, static_cast<double>(count * (count - 1)) / 2, static_cast<double>(count));
    EXPECT_LT(samples.size(), 64);
  }
}

TEST(Folded, ASlowRankIsNotMergedWithTheOthers) {
  const Machine machine = load_machine("dgx-b200", {{"nodes", "7"}, {"slow_rank", "1=2x"}});
  EXPECT_EQ(expect_folded_as_exact(machine, {Collective::alltoall, {8, 4 << 20}}), 2);
}

}  // namespace
}  // namespace ringside
