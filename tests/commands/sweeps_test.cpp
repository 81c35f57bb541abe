#include <nlohmann/json.hpp>

#include <algorithm>
#include <variant>

#include "commands/commands.h"
#include "support/support.h"

namespace ringside {
namespace {

/// Leaves of 2 nodes, whose links carry 1 GB/s.
commands::PredictRequest small_tree_request(std::vector<commands::Sweep> sweeps, std::vector<Override> changes = {}) {
  InputFile file("tree.yaml");
  file.contents = std::make_shared<const std::string>(
      "levels: [{name: fabric, size: 8, topology: fat-tree, nodes_per_leaf: 2, bandwidth: 1GB/s}]");
  return {{file, std::move(changes)},
          std::move(sweeps),
          {.collective = Collective::alltoall, .sizes = {1 << 20}, .algorithm = "direct"}};
}

Document document_for(const commands::PredictRequest& request) { return predict_document(commands::predict(request)); }

TEST(Sweeps, RanksSizeTheMachineOrAreDividedAmongItsNodes) {
  const auto job = [](int ranks, const std::vector<Override>& changes) {
    const commands::PredictRequest request{
        {{"cpu-cluster"}, changes}, {}, {.sizes = {8}, .grouping = {.ranks = ranks}}};
    const ringside::Run run = commands::predict(request).at(0).prediction.runs.at(0);
    return std::pair(*run.ranks, *run.nodes);
  };
  EXPECT_EQ(job(12, {}), std::pair(12, 1));
  EXPECT_EQ(job(11, {{"ranks_per_node", "2"}}), std::pair(11, 6));
  EXPECT_EQ(job(12, {{"nodes", "3"}}), std::pair(12, 3));
  EXPECT_THAT(error_of([&] { job(300, {{"nodes", "2"}}); }), HasSubstr("need 3 nodes"));
}

TEST(Sweeps, OnlyEqualJobsHaveAWinner) {
  EXPECT_THAT(document_for(small_tree_request({{"oversubscription", {"1", "2"}}})).verdict,
              HasSubstr("fastest with oversubscription=1,"));
  EXPECT_THAT(document_for(small_tree_request({{"topology", {"switch", "fat-tree"}}})).verdict, HasSubstr("all alike"));
  EXPECT_THAT(document_for(small_tree_request({{"ranks", {"4", "8"}}})).verdict,
              HasSubstr("jobs of 4 to 8 ranks do unequal work"));
}

TEST(Sweeps, TwoKeysAreLinesAgainstTheNumericOne) {
  const Document document =
      document_for(small_tree_request({{"topology", {"ring", "fat-tree"}}, {"nodes", {"8", "4", "6"}}}));
  const LineChart& chart = std::get<LineChart>(document.blocks.at(0));
  EXPECT_EQ(chart.x.title, "nodes");
  ASSERT_EQ(chart.series.size(), 2);
  EXPECT_EQ(chart.series[1].name, "topology=fat-tree");
  EXPECT_EQ(chart.series[1].points.at(2).x, 8);
  EXPECT_NEAR(chart.series[1].points.at(2).y, 1, 1e-6);
}

TEST(Sweeps, ARefusedPointLeavesTheOthers) {
  const auto variants =
      commands::predict(small_tree_request({{"dead_link", {"leaf0.uplinks", "none", "leaf9.uplinks"}}}));
  EXPECT_THAT(predict_document(variants).verdict, HasSubstr("2 of 3 could not run"));
  const auto json = nlohmann::json::parse(predict_report(variants).json());
  EXPECT_EQ(json["runs"].size(), 1);
  EXPECT_THAT(json["refused"][0]["reason"].dump(), HasSubstr("cut in two"));
  EXPECT_THAT(error_of([] { commands::predict(small_tree_request({{"dead_nic", {"0:0", "1:0"}}})); }),
              HasSubstr("with dead_nic=0:0: "));
}

TEST(Sweeps, HashedRoutingGivesTheMedianOfSeedsThatCanEachBeRepeated) {
  const PredictedVariant drawn = commands::predict(small_tree_request({}, {{"routing", "hashed"}})).at(0);
  std::vector<double> seconds = drawn.draws.seconds.at(0).at(0);
  ASSERT_EQ(seconds.size(), 15);
  const PredictedVariant one = commands::predict(small_tree_request({}, {{"routing", "hashed"}, {"seed", "3"}})).at(0);
  EXPECT_TRUE(one.draws.seeds.empty());
  EXPECT_EQ(one.prediction.runs[0].rows[0].seconds, seconds[3]);
  std::sort(seconds.begin(), seconds.end());
  const Row& row = drawn.prediction.runs[0].rows[0];
  EXPECT_EQ(row.seconds, seconds[7]);
  EXPECT_EQ(row.max_seconds, seconds[14]);
  EXPECT_LT(seconds[0], seconds[14]);
}

TEST(Sweeps, TheQuantilesOfFewSeedsAscend) {
  commands::PredictRequest request = small_tree_request({}, {{"routing", "hashed"}, {"slow_link", "random:2=4x"}});
  request.seeds = 2;
  int rows = 0;
  for (const auto& block : document_for(request).blocks) {
    const Table* table = std::get_if<Table>(&block);
    if (table == nullptr || table->rows.at(0).size() != 8 || table->rows[0][2] != "2") continue;
    const std::vector<std::string>& cells = table->rows[0];
    EXPECT_NE(cells[3], cells[7]);
    EXPECT_THAT(std::vector(cells.begin() + 4, cells.end() - 1), testing::ElementsAre(cells[3], cells[7], cells[7]));
    ++rows;
  }
  EXPECT_EQ(rows, 1);
}

TEST(Sweeps, KeysThatChangeNothingAreNamed) {
  const auto notes = [](const std::vector<Override>& changes) {
    return commands::predict(small_tree_request({}, changes)).at(0).prediction.notes;
  };
  const auto idle = testing::Contains(HasSubstr("changes nothing here"));
  EXPECT_THAT(notes({{"queue_pairs", "8"}}), idle);
  EXPECT_THAT(notes({{"pod_oversubscription", "2"}}), idle);
  EXPECT_THAT(notes({{"nodes_per_router", "2"}}), idle);
  EXPECT_THAT(notes({{"oversubscription", "2"}, {"nodes", "2"}}), idle);
  EXPECT_THAT(
      notes({{"queue_pairs", "8"}, {"routing", "hashed"}, {"pod_oversubscription", "2"}, {"leaves_per_pod", "2"}}),
      testing::Not(idle));
}

TEST(Sweeps, StaticRoutingIsBlamedOnlyForWhatSpreadRoutingWouldSave) {
  const auto notes = [](const Override& change) {
    return commands::predict(small_tree_request({}, {{"routing", "static"}, change})).at(0).prediction.notes;
  };
  EXPECT_THAT(notes({"oversubscription", "2"}), testing::Not(testing::Contains(HasSubstr("Static routing"))));
  // Half of a leaf's messages take the uplink of 1/4 GB/s, where the pool has 5/4 GB/s for all.
  EXPECT_THAT(notes({"slow_link", "leaf0.uplink0=4x"}), testing::Contains(HasSubstr("takes 2.50 times as long")));
}

TEST(Sweeps, NcclsTreesCollideUnderStaticRoutingByTheNumberOfNodes) {
  const auto allreduce = [](const char* nodes) {
    const commands::MachineRequest machine{"dgx-h100",
                                           {{"nodes", nodes}, {"routing", "static"}, {"nodes_per_leaf", "4"}}};
    return commands::predict({machine, {}, {.sizes = {std::uint64_t{8} << 30}, .algorithm = "nvls-tree"}})
        .at(0)
        .prediction;
  };
  // Uplink 0 of the leaf of nodes 8 to 11 leads to the nodes whose numbers are multiples of 4. In the first tree, 8
  // sends to 4, 12 and 16, and 10 to its parent, 12. On 17 nodes the second tree is the first moved on by one, and adds
  // 9 to 0 and 11 to 12. That makes six, where a NIC has four. On 16 it is the mirror image, and adds none.
  const Prediction even = allreduce("16");
  const Prediction odd = allreduce("17");
  EXPECT_THAT(even.notes, testing::Not(testing::Contains(HasSubstr("Static routing"))));
  EXPECT_THAT(odd.notes, testing::Contains(HasSubstr("carries 6 of their connections, and a NIC at most 4")));
  EXPECT_NEAR(odd.runs.at(0).rows.at(0).seconds / even.runs.at(0).rows.at(0).seconds, 6.0 / 4, 0.02);
}

TEST(Sweeps, APoolWithDeadCablesIsNotCalledSlow) {
  const auto variants = commands::predict(small_tree_request({}, {{"dead_link", "leaf0.uplink0"}}));
  EXPECT_THAT(variants.at(0).prediction.runs.at(0).rows.at(0).bottleneck.words,
              HasSubstr("faults leave 1 of 2 cables"));
}

TEST(Sweeps, SeedsThatCutTheMachineAreCounted) {
  const auto variants = commands::predict(small_tree_request({}, {{"dead_link", "random:3"}}));
  const SeedDraws& draws = variants.at(0).draws;
  EXPECT_FALSE(draws.refused.empty());
  EXPECT_EQ(draws.seeds.size() + draws.refused.size(), 15);
  EXPECT_THAT(predict_document(variants).verdict, HasSubstr("more could not run"));
}

TEST(Sweeps, GroupsAndApplicationsShowTheirSlowdownAgainstRunningAlone) {
  // Two jobs each have a node under both leaves, and one uplink's worth between them.
  commands::PredictRequest request = small_tree_request({}, {{"nodes", "4"}, {"oversubscription", "2"}});
  request.call.grouping = {"2x2", "column"};
  const Prediction prediction = commands::predict(request).at(0).prediction;
  EXPECT_NEAR(prediction.runs[0].rows[0].seconds / prediction.alone_seconds.value(), 2, 1e-6);

  // Both get 0.5 GB/s until the short job ends at 2 s. The long one then has 2 GB left.
  const Scratch scratch;
  scratch.write("short.txt", "0 send 1 0 1e9\n1 recv 0 0 1e9\n");
  scratch.write("long.txt", "0 send 1 0 3e9\n1 recv 0 0 3e9\n");
  const ReplayResult result = commands::replay({.apps = scratch.write("apps.txt", "a short.txt 2 0\nb long.txt 2 0\n"),
                                                .machine = request.machine,
                                                .hostfile = scratch.write("hosts.txt", "node0\nnode2\nnode1\nnode3\n")})
                                  .at(0);
  EXPECT_NEAR(result.applications.at(0).slowdown.value(), 2, 1e-3);
  EXPECT_NEAR(result.applications.at(1).slowdown.value(), 4.0 / 3, 1e-3);
}

}  // namespace
}  // namespace ringside
