// What follows for NCCL's times from the inside of a node, from its version and from the network stack.
#include "core/text.h"
#include "execute/predict/predict.h"
#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

Row row_on(const std::string& machine, const std::vector<Override>& changes,
           Collective collective = Collective::allgather, std::uint64_t bytes = std::uint64_t{8} << 30,
           const std::string& algorithm = "", const std::string& method = "") {
  const PredictRequest request{.collective = collective, .sizes = {bytes}, .algorithm = algorithm, .method = method};
  Row row = predict(load_machine(machine, changes), request).runs.at(0).rows.at(0);
  EXPECT_GE(row.seconds, row.ceiling_seconds.value()) << machine;
  return row;
}

TEST(NcclOnPcie, TheBottleneckIsNamed) {
  const Row staged = row_on("pcie-server", {{"gpu", "rtx-4090"}, {"host_memory_efficiency", "0.4"}});
  EXPECT_EQ(staged.bottleneck.words, "copies through host memory");
  EXPECT_NEAR(staged.busbw_gbs.value(), 0.4 * 31.5, 0.5);
  const Row direct = row_on("pcie-switched", {{"ranks_per_node", "2"}, {"simple_channel_bandwidth", "99GB/s"}});
  EXPECT_EQ(direct.bottleneck.words, "PCIe links");
  const Row slow = row_on("pcie-switched", {{"slow_link", "node0.switch1.pcie=4x"}});
  EXPECT_THAT(slow.bottleneck.words, HasSubstr("slow link node0.switch1.pcie"));
}

TEST(NcclOnPcie, ACpuSlowsOnlyCardsThatSendAndReceiveThroughIt) {
  const std::vector<Override> direct = {
      {"NCCL_P2P_LEVEL", "SYS"}, {"cpu", "amd"}, {"ranks_per_node", "4"}, {"root_complex_efficiency", "0.5"}};
  EXPECT_NEAR(row_on("pcie-server", direct).busbw_gbs.value(), 0.5 * 31.5, 0.7);
  EXPECT_NEAR(row_on("pcie-switched", direct).busbw_gbs.value(), 0.8 * 31.5, 1.2);
}

TEST(NcclOnNodes, ALaunchGrowsWithItsPeersAndInOldReleasesWithItsChannels) {
  const auto seconds = [](const char* version, Collective collective, std::uint64_t bytes) {
    return row_on("dgx-a100", {{"gpus_per_thread", "8"}, {"version", version}, {"launch_overhead", "9us"}}, collective,
                  bytes)
        .seconds;
  };
  EXPECT_GT(seconds("2.18.3", Collective::allgather, 1 << 20), 1.8 * seconds("2.18.3", Collective::allgather, 1 << 10));
  EXPECT_EQ(seconds("2.27.7", Collective::allgather, 1 << 20), seconds("2.27.7", Collective::allgather, 1 << 10));
  EXPECT_GT(seconds("2.27.7", Collective::alltoall, 1 << 10), 1.5 * seconds("2.27.7", Collective::sendrecv, 1 << 10));
}

TEST(NcclOnNodes, OldReleasesFillATreeSoonerWithSmallerChunks) {
  const auto seconds = [](const char* version) {
    return row_on("dgx-a100", {{"nodes", "4"}, {"NCCL_PROTO", "Simple"}, {"version", version}}, Collective::allreduce,
                  8 << 20, "tree")
        .seconds;
  };
  EXPECT_LT(seconds("2.18.3"), 0.8 * seconds("2.19.4"));
}

TEST(NcclOnPcie, SwitchingDirectAccessOffSendsTheDataThroughHostMemory) {
  for (const char* variable : {"NCCL_P2P_DISABLE", "NCCL_NET_GDR_LEVEL"}) {
    const Row row = row_on("dgx-a100", {{"nodes", "2"}, {variable, variable[5] == 'P' ? "1" : "LOC"}});
    EXPECT_LT(row.busbw_gbs, 0.7 * row_on("dgx-a100", {{"nodes", "2"}}).busbw_gbs.value()) << variable;
    EXPECT_NE(row.bottleneck.kind, Bottleneck::Kind::nics);
  }
}

TEST(NcclOnPcie, FoldingAgreesWithTheExactRun) {
  for (const Collective collective : {Collective::allreduce, Collective::alltoall}) {
    const auto seconds = [&](const char* method) {
      return row_on("pcie-bridged", {{"nodes", "2"}, {"ranks_per_node", "4"}}, collective, 1 << 24, "", method).seconds;
    };
    EXPECT_NEAR(seconds("folded") / seconds("exact"), 1, 0.1);
  }
}

TEST(NcclOnNodes, OneGpuUsesSeveralNics) {
  EXPECT_GT(
      row_on("gh200", {{"nodes", "4"}, {"nics", "4"}, {"nic_bandwidth", "200Gb/s"}}, Collective::allreduce).busbw_gbs,
      85);
}

TEST(NcclOnNodes, SendsKeepUpWithFasterNics) {
  const auto gbs = [](const char* machine, const char* version) {
    return row_on(machine, {{"nodes", "2"}, {"version", version}}, Collective::sendrecv).busbw_gbs.value();
  };
  EXPECT_GT(gbs("dgx-b300", "2.29.2"), 1.8 * gbs("dgx-b200", "2.29.2"));
  EXPECT_LT(gbs("dgx-b200", "2.27.7"), 0.7 * gbs("dgx-b200", "2.29.2"));
}

TEST(NcclOnNodes, TheStackSetsTheLatency) {
  const auto seconds = [](const char* stack) {
    return row_on("dgx-h100", {{"nodes", "2"}, {"stack", stack}}, Collective::allreduce, 8).seconds;
  };
  EXPECT_GT(seconds("efa"), 1.5 * seconds("infiniband"));
  EXPECT_GT(seconds("tcpx"), 2 * seconds("efa"));
  EXPECT_LT(row_on("dgx-h100", {{"nodes", "2"}, {"stack", "sockets"}}).busbw_gbs, 4);
}

TEST(NcclOnNodes, EveryBuiltInGpuMachineStaysUnderItsCeiling) {
  for (const std::string& name : builtin_machine_names()) {
    if (load_machine_spec(name).find("gpu") == nullptr) continue;
    EXPECT_GT(row_on(name, {{"nodes", "2"}}, Collective::allreduce).busbw_gbs, 1) << name;
    EXPECT_GT(row_on(name, {{"nodes", "2"}, {"ranks_per_node", "1"}, {"nic_bandwidth", "50Gb/s"}}).busbw_gbs, 1)
        << name;
  }
}

TEST(NcclPat, BeatsTheRingOnManyNodesFromItsRelease) {
  const auto with = [](const char* version) {
    return row_on("dgx-h100", {{"nodes", "64"}, {"ranks_per_node", "1"}, {"version", version}}, Collective::allgather,
                  1 << 20);
  };
  EXPECT_EQ(with("2.22.3").algorithm, "ring");
  EXPECT_EQ(with("2.27.7").algorithm, "pat");
  EXPECT_LT(with("2.27.7").seconds, with("2.22.3").seconds);
  EXPECT_THAT(error_of([] { row_on("dgx-h100", {}, Collective::allgather, 8, "pat"); }), HasSubstr("one GPU per node"));
}

TEST(NcclPat, AndNvlsOnBlocksFoldAsTheyRun) {
  const std::vector<Override> apart{{"nodes", "6"}, {"ranks_per_node", "1"}};
  for (const Collective collective : {Collective::allgather, Collective::reduce_scatter}) {
    for (const auto& [algorithm, changes] : {std::pair("pat", apart), {"nvls", {}}}) {
      const Row folded = row_on("dgx-h100", changes, collective, 3 << 26, algorithm, "folded");
      EXPECT_NEAR(folded.seconds / row_on("dgx-h100", changes, collective, 3 << 26, algorithm, "exact").seconds, 1,
                  0.06);
      EXPECT_LT(folded.seconds, 2.2 * folded.ceiling_seconds.value()) << algorithm;
    }
  }
}

}  // namespace
}  // namespace ringside
