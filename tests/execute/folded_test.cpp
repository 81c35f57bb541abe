// The exact driver is the folded one's oracle.
#include "execute/folded/sampling.h"
#include "execute/predict/predict.h"
#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

const std::vector<Override> fold_conditions{
    {"routing", "spread"}, {"slow_link", "node1.nic0=3x"}, {"routing", "hashed"}};

/// Gives the number of rows that were folded.
int expect_folded_as_exact(const Machine& machine, PredictRequest request) {
  request.method = "exact";
  const std::vector<Row> exact = predict(machine, request).runs.at(0).rows;
  request.method = "folded";
  const std::vector<Row> folded = predict(machine, request).runs.at(0).rows;
  int count = 0;
  for (std::size_t at = 0; at < exact.size(); ++at) {
    EXPECT_EQ(exact[at].method, "exact");
    EXPECT_NEAR(folded[at].seconds / exact[at].seconds, 1, 0.02)
        << name_of(request.collective) << " by " << request.algorithm << " at " << exact[at].total_bytes;
    count += folded[at].method == "folded" ? 1 : 0;
  }
  return count;
}

TEST(Folded, NcclIsWithinTwoPercentOfExact) {
  using enum Collective;
  const std::vector<std::pair<Collective, std::string>> cases{
      {allreduce, "ring"}, {allreduce, "tree"}, {allreduce, "nvls-tree"}, {allreduce, "nvls"}, {allgather, "ring"},
      {broadcast, "ring"}, {alltoall, "pxn"},   {alltoall, "direct"},     {gather, "pxn"}};
  for (const Override& condition : fold_conditions) {
    SCOPED_TRACE(condition.value);
    const Machine machine = load_machine("dgx-h100", {{"nodes", "5"},
                                                      {"gpus", "4"},
                                                      {"nics", "2"},
                                                      {"nodes_per_leaf", "2"},
                                                      {"fabric.reduction", "true"},
                                                      condition});
    for (const auto& [collective, algorithm] : cases) {
      EXPECT_EQ(expect_folded_as_exact(machine, {collective, {8, 1 << 18, 1 << 25}, {}, algorithm}), 3);
    }
  }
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
    for (const char* algorithm : {"halving-doubling", "bruck", "pairwise", "double-binary-tree", "hierarchical-ring"}) {
      expect_folded_as_exact(machine, {allreduce, sizes, {}, algorithm});
    }
  }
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
