// What RCCL does unlike NCCL, and settings that change the ways of a whole job.
#include "execute/predict/predict.h"
#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

Row row_with(const std::string& machine, const std::vector<Override>& settings, PredictRequest request) {
  request.explain = false;
  return predict(load_machine(machine, settings), request).runs.at(0).rows.at(0);
}

std::string choice_with(const std::string& machine, const std::vector<Override>& settings, std::uint64_t bytes) {
  const Row row = row_with(machine, settings, {Collective::allreduce, {bytes}});
  return row.algorithm + " " + row.protocol + " x" + std::to_string(row.channels);
}

TEST(Rccl, ChoosesAsItsLogsShow) {
  EXPECT_EQ(choice_with("mi355x", {}, 512 << 10), "ring LL x32");
  EXPECT_EQ(choice_with("mi355x", {}, 1 << 20), "ring Simple x64");
  EXPECT_EQ(choice_with("mi355x", {{"nodes", "2"}}, 2 << 20), "tree LL x64");
  EXPECT_EQ(choice_with("mi355x", {{"nodes", "2"}}, 128 << 20), "tree Simple x64");
  EXPECT_EQ(choice_with("mi355x", {{"nodes", "2"}}, 256 << 20), "ring Simple x64");
}

TEST(Rccl, MscclShortensSmallAllreducesOnAWholeBoard) {
  PredictRequest request{Collective::allreduce, {64 << 10}};
  const Row all_pairs = row_with("mi300x", {}, request);
  EXPECT_EQ(all_pairs.algorithm, "msccl");
  EXPECT_LT(2 * all_pairs.seconds, row_with("mi300x", {{"msccl", "false"}}, request).seconds);
  for (const Override& other :
       std::vector<Override>{{"nodes", "2"}, {"ranks_per_node", "4"}, {"gpus_per_thread", "8"}, {"NCCL_ALGO", "Ring"}})
    EXPECT_NE(row_with("mi300x", {other}, request).algorithm, "msccl") << other.key;
  request.method = "exact";
  EXPECT_NEAR(row_with("mi300x", {}, request).seconds / all_pairs.seconds, 1, 0.05);
}

TEST(NcclWithoutShm, GpusWithoutP2pMeetOverTheirNics) {
  const std::vector<Override> loopback = {
      {"NCCL_P2P_DISABLE", "1"}, {"NCCL_SHM_DISABLE", "1"}, {"network_efficiency", "0.9"}};
  PredictRequest request{Collective::allgather, {256 << 20}, {}, "ring"};
  const Row folded = row_with("dgx-a100", loopback, request);
  EXPECT_EQ(folded.bottleneck.kind, Bottleneck::Kind::nics);
  EXPECT_NEAR(folded.busbw_gbs.value() / (25 * 0.9), 1, 0.05);
  request.method = "exact";
  EXPECT_NEAR(row_with("dgx-a100", loopback, request).seconds / folded.seconds, 1, 0.05);
}

TEST(NcclWithoutShm, ChangesNothingWhereP2pJoinsAllGpus) {
  const PredictRequest request{Collective::allreduce, {1 << 20}};
  EXPECT_EQ(row_with("dgx-h100", {{"NCCL_SHM_DISABLE", "1"}}, request).seconds,
            row_with("dgx-h100", {}, request).seconds);
}

TEST(NcclWithoutShm, EachIslandOfP2pIsANode) {
  const auto island_at = [](const char* level) {
    return load_machine("pcie-switched", {{"NCCL_SHM_DISABLE", "1"}, {"NCCL_P2P_LEVEL", level}}).shape.hosts_per_island;
  };
  EXPECT_EQ(island_at("PIX"), 2);
  EXPECT_EQ(island_at("PHB"), 4);
  EXPECT_EQ(island_at("SYS"), 0);
  EXPECT_THAT(error_of([] {
                return load_machine("pcie-switched", {{"NCCL_SHM_DISABLE", "1"},
                                                      {"pcie.tree", "cpu(switch(3*gpu nic) switch(5*gpu nic))"}});
              }),
              HasSubstr("unequal"));
}

TEST(NcclGroups, NeighboursOnAPcieSwitchUseANicEach) {
  const PredictRequest columns{Collective::allgather, {1 << 30}, {.grid = "2x8", .group = "column"}};
  EXPECT_GT(row_with("dgx-a100", {{"nodes", "2"}}, columns).busbw_gbs, 0.75 * 25);
}

TEST(NcclLogging, TheRanksOfANodeWriteTheirLinesInTurn) {
  const std::vector<Override> logged = {{"log_line_time", "5us"}, {"nodes", "2"}, {"ranks_per_node", "4"}};
  EXPECT_NEAR(row_with("dgx-h100", logged, {Collective::alltoall, {1024}}).seconds, 4 * 2 * 8 * 5e-6, 1e-12);
}

}  // namespace
}  // namespace ringside
