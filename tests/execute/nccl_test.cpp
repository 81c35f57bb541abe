#include "execute/predict/predict.h"
#include "formats/machine/load.h"
#include "support/support.h"

namespace ringside {
namespace {

using ::testing::Contains;
using ::testing::Not;
using enum Collective;

constexpr std::uint64_t gibibyte = 1 << 30;
const std::vector<std::string> gpu_machines{"v100-quad", "a100-quad",   "dgx-a100",   "dgx-h100",
                                            "dgx-b200",  "gb200-nvl72", "gh200-quad", "mi300x"};

Machine h100s(int nodes, std::vector<Override> changes = {}) {
  changes.push_back({"nodes", std::to_string(nodes)});
  return load_machine("dgx-h100", changes);
}

Row nccl_row(const Machine& machine, PredictRequest request) {
  request.explain = false;
  return predict(machine, request).runs.at(0).rows.at(0);
}

double plateau_of(const Machine& machine, Collective collective, const std::string& algorithm = "") {
  return nccl_row(machine, {collective, {64 * gibibyte}, {}, algorithm}).busbw_gbs.value();
}

/// Leaves only the links to set the pace.
std::vector<Override> lossless(std::vector<Override> changes = {}) {
  for (const char* key : {"nvlink_efficiency", "network_efficiency", "tree_efficiency", "nvls_efficiency",
                          "nvls_tree_efficiency", "p2p_nvlink_efficiency", "p2p_network_efficiency"}) {
    changes.push_back({key, "1"});
  }
  changes.insert(changes.end(), {{"simple_hop_latency", "0us"}, {"simple_channel_bandwidth", "1000GB/s"}});
  return changes;
}

TEST(Nccl, PlateausFollowFromTheBytesOnEachLink) {
  const auto share = [](double busbw, double wanted) { EXPECT_NEAR(busbw / wanted, 1, 0.02) << wanted; };
  share(plateau_of(h100s(1, lossless()), allreduce, "ring"), 450);
  share(plateau_of(h100s(1, lossless()), allreduce, "nvls"), 450 / 1.125 * 1.75);
  share(plateau_of(h100s(4, lossless()), allreduce, "ring"), 8 * 50);
  share(plateau_of(h100s(4, lossless({{"nics", "4"}})), allgather), 4 * 50);
  share(plateau_of(h100s(4, lossless({{"nic_bandwidth", "200Gb/s"}})), broadcast), 8 * 25);
  // Of two nodes each sends the data once, and of many twice.
  share(plateau_of(h100s(2, lossless({{"ranks_per_node", "2"}})), allreduce, "tree"), 2 * 50 * 1.5);
  share(plateau_of(h100s(2, lossless({{"nics", "4"}})), allreduce, "nvls-tree"), 4 * 50 * 1.875);
  share(plateau_of(h100s(8, lossless({{"nics", "4"}})), allreduce, "tree"), 4 * 50 * 63. / 64);
  share(plateau_of(h100s(2, lossless()), alltoall), 8 * 50 * 15. / 64);
  share(plateau_of(h100s(2, lossless({{"nics", "4"}})), alltoall, "direct"), 4 * 50 * 15. / 64);
}

TEST(Nccl, AFabricThatAddsHalvesWhatTheNicsCarry) {
  const Machine machine = h100s(8, lossless({{"nics", "4"}, {"fabric.reduction", "true"}}));
  const Row row = nccl_row(machine, {allreduce, {64 * gibibyte}});
  EXPECT_EQ(row.algorithm, "nvls");
  EXPECT_NEAR(row.algbw_gbs.value() / (4 * 50), 1, 0.02);
}

TEST(Nccl, OtherAlgorithmsRunAsPlainMessagesAndSaySo) {
  const Prediction prediction = predict(h100s(1), {allgather, {gibibyte}, {}, "bruck"});
  EXPECT_NEAR(prediction.runs.at(0).rows.at(0).busbw_gbs.value() / 450, 1, 0.01);
  EXPECT_THAT(prediction.notes, Contains(HasSubstr("This is MPI's bruck")));
  EXPECT_THAT(error_of([] { plateau_of(h100s(1), broadcast, "tree"); }), HasSubstr("NCCL has no algorithm 'tree'"));
}

TEST(Nccl, FlagsTakeTheirShareOfTheWire) {
  const Machine machine = h100s(2, lossless({{"ranks_per_node", "1"},
                                             {"ll_channel_bandwidth", "100GB/s"},
                                             {"ll128_channel_bandwidth", "100GB/s"},
                                             {"ll128_network_latency", "0us"},
                                             {"simple_network_latency", "0us"},
                                             {"ll_proxy_bandwidth", "1000GB/s"},
                                             {"ll_gap", "0us"},
                                             {"ll_network_latency", "0us"}}));
  const auto busbw = [&](const std::string& protocol) {
    return nccl_row(machine, {allreduce, {16 * gibibyte}, {}, "ring", protocol, 16}).busbw_gbs.value();
  };
  EXPECT_NEAR(busbw("ll128") / busbw("Simple"), 120. / 128, 0.03);
  EXPECT_NEAR(busbw("LL") / busbw("Simple"), 0.5, 0.06);
}

TEST(Nccl, TheDefaultIsTheTunersChoice) {
  const auto choice = [](const Machine& machine, std::uint64_t bytes) {
    const Row row = nccl_row(machine, {allreduce, {bytes}});
    return row.algorithm + " " + row.protocol;
  };
  EXPECT_EQ(choice(h100s(1), 8), "ring LL");
  EXPECT_EQ(choice(h100s(1), gibibyte), "nvls Simple");
  EXPECT_EQ(choice(h100s(1, {{"nvls", "false"}}), gibibyte), "ring Simple");
  EXPECT_EQ(choice(h100s(1, {{"ranks_per_node", "2"}}), gibibyte), "ring Simple");
  EXPECT_EQ(choice(h100s(2), 16 * gibibyte), "nvls-tree Simple");
  EXPECT_EQ(choice(h100s(16), 8), "tree LL");
  EXPECT_EQ(choice(h100s(16), 16 * gibibyte), "ring Simple");
  EXPECT_EQ(choice(load_machine("v100-quad"), gibibyte), "ring Simple");
}

TEST(Nccl, FewChannelsSetTheLimit) {
  const Machine machine = load_machine("v100-quad");
  const Row one = nccl_row(machine, {.sizes = {gibibyte}, .channels = 1});
  const Row usual = nccl_row(machine, {.sizes = {gibibyte}});
  EXPECT_EQ(usual.channels, 12);
  EXPECT_EQ(usual.bottleneck.words, "NVLink");
  EXPECT_EQ(one.bottleneck.words, "the speed of 1 channel");
  EXPECT_GT(one.seconds, 4 * usual.seconds);
  EXPECT_EQ(nccl_row(machine, {.sizes = {64}}).channels, 1);
}

TEST(Nccl, PxnSparesAThinSpine) {
  const Machine thin = h100s(4, {{"nodes_per_leaf", "4"}, {"oversubscription", "4"}});
  EXPECT_GT(plateau_of(thin, alltoall, "pxn"), 2 * plateau_of(thin, alltoall, "direct"));
  EXPECT_NEAR(plateau_of(h100s(4), alltoall, "pxn") / plateau_of(h100s(4), alltoall, "direct"), 1, 0.02);
}

TEST(Nccl, EveryMachineGrowsTakesOtherNicsAndStaysUnderItsCeiling) {
  for (const std::string& name : gpu_machines) {
    const std::string nodes = name == "gb200-nvl72" ? "20" : "3";
    const Machine machine = load_machine(name, {{"nodes", nodes}, {"nics", "4"}, {"nic_bandwidth", "200Gb/s"}});
    for (const Collective collective : {allreduce, allgather, reduce_scatter, broadcast, reduce, alltoall, gather}) {
      for (const auto& run : predict(machine, {collective, {0, 4096, 8 * gibibyte}, {}, "all"}).runs) {
        SCOPED_TRACE(name + " " + std::string(name_of(collective)) + " " + run.rows[0].algorithm);
        for (const Row& row : run.rows) EXPECT_GE(row.seconds, row.ceiling_seconds.value());
        EXPECT_LT(run.rows[1].seconds, run.rows[2].seconds);
      }
    }
  }
}

TEST(Nccl, FaultsSlowItAndAreNamed) {
  const Row slow = nccl_row(h100s(4, {{"slow_link", "node1.nic2=2x"}}), {allreduce, {64 * gibibyte}, {}, "ring"});
  EXPECT_THAT(slow.bottleneck.words, HasSubstr("slow link node1.nic2"));
  const double healthy = plateau_of(h100s(4), allreduce, "ring");
  EXPECT_NEAR(slow.busbw_gbs.value() / healthy, 0.5, 0.02);
  const Row detoured = nccl_row(h100s(4, {{"dead_nic", "1:2"}}), {allreduce, {64 * gibibyte}, {}, "ring"});
  EXPECT_NEAR(detoured.busbw_gbs.value() / healthy, 0.5, 0.02);
  EXPECT_THAT(detoured.bottleneck.words, HasSubstr("NICs (node1.nic3"));
  EXPECT_EQ(nccl_row(h100s(4, {{"slow_rank", "5=4x"}}), {allreduce, {gibibyte}, {}, "ring"}).bottleneck.words,
            "a slow GPU");
}

TEST(Nccl, AGpuWithoutItsNvlinkRulesOutNvls) {
  for (const int nodes : {1, 2}) {
    const Machine machine = h100s(nodes, {{"dead_link", "node0.gpu3.link"}});
    EXPECT_THAT(nccl_row(machine, {allreduce, {gibibyte}}).algorithm, Not(HasSubstr("nvls")));
    EXPECT_THAT(error_of([&] { plateau_of(machine, allreduce, nodes == 1 ? "nvls" : "nvls-tree"); }),
                HasSubstr("node0.gpu3 has no NVLink"));
  }
  const Machine spare = h100s(1, {{"dead_link", "node0.gpu7.link"}, {"ranks_per_node", "4"}});
  EXPECT_GT(plateau_of(spare, allreduce, "nvls"), 0);
}

TEST(Nccl, ExplainsWhatConfusesPeople) {
  const auto notes = [](const Machine& machine, Collective collective, std::uint64_t bytes) {
    return predict(machine, {collective, {bytes}}).notes;
  };
  EXPECT_THAT(notes(h100s(2), allreduce, 16 * gibibyte), Contains(HasSubstr("above the 400 GB/s of a node's NICs")));
  EXPECT_THAT(notes(h100s(8), allreduce, 16 * gibibyte), Not(Contains(HasSubstr("of a node's NICs"))));
  EXPECT_THAT(notes(h100s(2), alltoall, gibibyte), Contains(HasSubstr("at most 93.75 GB/s")));
  EXPECT_THAT(notes(h100s(2), allreduce, 1024), Contains(HasSubstr("No size here is that large")));
}

TEST(Nccl, RefusesWhatCannotRunAndSaysWhatWould) {
  const auto refusal = [](const Machine& machine, const PredictRequest& request) {
    return error_of([&] { predict(machine, request); });
  };
  EXPECT_THAT(refusal(load_machine("dgx-a100"), {allreduce, {8}, {}, "NVLS"}), HasSubstr("switch that can reduce"));
  EXPECT_THAT(refusal(h100s(2), {allreduce, {8}, {}, "nvls"}), HasSubstr("use nvls-tree"));
  EXPECT_THAT(refusal(h100s(1), {allreduce, {8}, {}, "nvls", "LL"}), HasSubstr("only with the Simple"));
  EXPECT_THAT(refusal(h100s(1), {allreduce, {8}, {}, "rign"}), HasSubstr("'ring'"));
  EXPECT_THAT(refusal(h100s(1), {alltoall, {8}, {}, "", "LL"}), HasSubstr("leave out --protocol"));
  EXPECT_THAT(refusal(h100s(1), {.sizes = {8}, .channels = 65}), HasSubstr("1 to 64 channels"));
  EXPECT_THAT(refusal(h100s(1), {scan, {8}}), HasSubstr("has no scan"));
  EXPECT_THAT(refusal(h100s(1, {{"ranks_per_node", "9"}}), {allreduce, {8}}), HasSubstr("a GPU for each rank"));
  EXPECT_THAT(refusal(h100s(1024, {{"routing", "hashed"}, {"queue_pairs", "128"}}), {alltoall, {gibibyte}}),
              HasSubstr("routing=spread"));
  EXPECT_THAT(refusal(h100s(256), {.sizes = {gibibyte}, .algorithm = "ring", .method = "exact"}),
              HasSubstr("use the folded method"));
}

TEST(Nccl, RcclIsHeldToItsChannelsOnPartOfABoardAndToItsLinksOnAWholeOne) {
  const auto ring_on = [](int nodes, int gpus) {
    const Machine machine = load_machine("mi355x", {{"nodes", std::to_string(nodes)},
                                                    {"ranks_per_node", std::to_string(gpus)},
                                                    {"simple_channel_bandwidth", "5GB/s"},
                                                    {"simple_hop_latency", "0us"},
                                                    {"nvlink_efficiency", "0.75"}});
    return nccl_row(machine, {allreduce, {64 * gibibyte}, {}, "ring"});
  };
  for (const int nodes : {1, 2}) {
    for (const int gpus : {2, 4}) {
      const Row row = ring_on(nodes, gpus);
      EXPECT_EQ(row.channels, 8 * (gpus - 1));
      EXPECT_NEAR(row.busbw_gbs.value() / (row.channels * 5), 1, 0.01) << nodes << " x " << gpus;
    }
  }
  EXPECT_EQ(ring_on(2, 8).channels, 64);
  EXPECT_EQ(ring_on(1, 8).channels, 112);
  EXPECT_NEAR(ring_on(1, 8).busbw_gbs.value() / (7 * 76.8 * 0.75), 1, 0.01);
}

TEST(Nccl, AHeadOfNvlsCannotRunAheadOnAnIdleLink) {
  PredictRequest request{allreduce, {16 << 20}, {}, "nvls-tree"};
  const double folded = nccl_row(h100s(2), request).seconds;
  request.method = "exact";
  EXPECT_NEAR(folded / nccl_row(h100s(2), request).seconds, 1, 0.1);
}

}  // namespace
}  // namespace ringside
